// The plans for rebooting one node, and for running a command on nodes and rebooting them in turn.
#pragma once

#include "core/model/cluster.h"
#include "core/model/observed.h"
#include "core/model/plan.h"
#include "core/plan/quorum.h"

namespace slipway::plan {

// `options.only` names the one group to roll, and `rolled` has the ids of the nodes that an earlier run has finished.
// Throws if a controller's reboot would cost etcd its quorum.
Plan plan_roll(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options,
               const Strings& rolled = {});

// Whether etcd's quorum may count on the node. `status` is null if its agent is silent, which says nothing of its etcd.
bool may_vote(const Quorum& quorum, const RosterEntry& node, const NodeStatus* status);

// With no drain. Throws if it would cost etcd its quorum, unless that is forced.
Plan plan_reboot(const Cluster& cluster, const Observed& observed, const RosterEntry& node, bool force);

}  // namespace slipway::plan

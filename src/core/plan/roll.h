// The plan for running a command on nodes and rebooting them in turn.
#pragma once

#include "core/model/observed.h"
#include "core/model/plan.h"

namespace slipway::plan {

// `options.only` names the one group to roll. Throws if a controller's reboot would cost etcd its quorum.
Plan plan_roll(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options);

}  // namespace slipway::plan

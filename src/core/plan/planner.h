// From what is wanted and what is there to the steps between them. It touches nothing.
#pragma once

#include "core/model/observed.h"
#include "core/model/plan.h"
#include "core/plan/changes.h"

namespace slipway::plan {

struct Inputs {
  const Spec& spec;
  const Cluster& cluster;  // with the assets that the spec asks for; it has no id when the store has no such cluster
  const Observed& observed;
  PlanOptions options;
  std::vector<Change> changes;  // since the spec was last applied in full
  bool is_recorded = true;      // the spec is the store's latest revision
  bool is_accepted = false;     // its versions have been run or accepted before, so it may go back a patch release
  std::string asset_source;     // where a new cluster's would come from
  std::string agent_build;      // this program's
};

// Throws an Error of kind `invalid` for a change that would break the version skew policy or cost etcd its quorum.
Plan make_plan(const Inputs& inputs);

// What resumes it.
std::string command_for(const Rotation& rotation);

// Why nothing else may change the cluster.
std::string unfinished(const RestoreInProgress& rescue);

// Whether the cluster is on its way to another release of Kubernetes, etcd or containerd.
bool is_upgrading(const Cluster& cluster);
// The hooks that an upgrade to this spec runs at a point, and the key under which a finished one is recorded.
std::vector<Hook> hooks_at(const Spec& spec, const Cluster& cluster, HookPoint point);
std::string hook_key(const Hook& hook, const Cluster& cluster);

}  // namespace slipway::plan

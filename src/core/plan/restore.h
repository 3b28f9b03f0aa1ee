// The plan for bootstrapping etcd again from a snapshot: a backup's, or the database of a controller that survives.
//
// The new etcd has a new era and a new CA, so a controller that misses the restore can mislead nobody.
#pragma once

#include "core/model/cluster.h"
#include "core/model/observed.h"
#include "core/model/plan.h"

namespace slipway::plan {

struct RestoreSource {
  std::string id;        // as RestoreInProgress::source
  std::string time;      // of the backup
  std::string survivor;  // in a recovery
  bool anew = false;     // do not resume an earlier run from the same source
};

enum class RestoreStage {
  replace_data,  // the whole of it
  resume,        // the data is in place, and etcd and the API are to be started
  finish,        // they have been, and only the rest of the spec is left
};

struct RestorePlan {
  Plan plan;
  RestoreStage stage = RestoreStage::replace_data;
  // How many of the first steps start or make machines. What follows them is planned again once they have run.
  size_t gathering = 0;
};

// `cluster` has no id if it is to be made from the backup. Throws an Error of kind `invalid` if it cannot be done.
RestorePlan plan_restore(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options,
                         const RestoreSource& source);

// Throws unless the wanted programs can read what the others wrote. Each reads its own minor and the one before.
void refuse_unreadable_data(const AssetSet& wrote, const AssetSet& wanted, const std::string& what);

}  // namespace slipway::plan

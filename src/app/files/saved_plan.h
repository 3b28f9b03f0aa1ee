// A plan in a file, for `plan --out` and `apply --plan`.
#pragma once

#include "adapters/os/files.h"
#include "engine/operation.h"

namespace slipway::app {

struct SavedPlan {
  Spec spec;
  PlanOptions options;
  std::string basis;  // the cluster, its revision and the digests of its programs
  Strings steps;
};

void save_plan(const os::Path& file, const engine::Operation& operation, const Plan& plan);
SavedPlan read_plan(const os::Path& file);

// Throws unless planning again has given just what was saved.
void refuse_if_stale(const SavedPlan& saved, const engine::Operation& operation, const Plan& fresh);

}  // namespace slipway::app

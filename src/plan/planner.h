// From what is wanted and what is there to the steps between them. It touches nothing.
#pragma once

#include "model/observed.h"
#include "model/plan.h"

namespace slipway::plan {

// `cluster` has no id when the store has no such cluster. `asset_source` is where assets would come from.
Plan make_plan(const Spec& spec, const Cluster& cluster, const Observed& observed, const std::string& asset_source);

}  // namespace slipway::plan

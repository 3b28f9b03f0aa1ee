// A plan as text and as JSON.
#pragma once

#include "base/json_fwd.h"
#include "core/model/plan.h"

namespace slipway::cli {

// Blockers have a key of their own, and also come first among the warnings, where older scripts look for them.
Json plan_json(const Plan& plan);
// Blockers, as errors; the summary; the edits of the spec; the steps; and the warnings.
std::string plan_text(const std::string& cluster, const Plan& plan);

}  // namespace slipway::cli

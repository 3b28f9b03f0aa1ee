// A plan as text and as JSON.
#pragma once

#include "base/json_fwd.h"
#include "core/model/plan.h"

namespace slipway::cli {

// Blockers are listed among the warnings.
Json plan_json(const Plan& plan);
std::string plan_text(const std::string& cluster, const Plan& plan);

}  // namespace slipway::cli

// Runs a plan's steps, stage by stage.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Throws, before the first, if the plan deletes what was not approved. Each step's intent is journalled before its
// effect. No more are begun after a failure, after Ctrl-C, or once the plan is stale.
void execute(Operation& operation, const Plan& plan);

}  // namespace slipway::engine

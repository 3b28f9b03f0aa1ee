// What only the programs and the running cluster can say of a plan.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Blocks the plan for a flag, a feature gate or a field of a config that its program does not have.
void check_settings(Operation& operation, Plan& plan);

// A warning for each node whose pods no other node could take while it is drained.
Strings stranded_pods(Operation& operation, const Plan& plan);

}  // namespace slipway::engine

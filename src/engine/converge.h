// Bringing a cluster to its spec.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Executes `approved`, and returns once every node that it does not leave alone is Ready and DNS answers. It plans
// again as it learns more, but disrupts no node that `approved` did not.
void apply(Operation& operation, const Plan& approved);

// Throws unless every program and image that a new node needs is at hand.
void gather_assets(Operation& operation);

}  // namespace slipway::engine

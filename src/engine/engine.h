// Moves a cluster to its spec. The caller holds the cluster's lock for whatever changes it.
#pragma once

#include "engine/operation.h"
#include "model/plan.h"

namespace slipway::engine {

// Starts from what the store holds. Throws if the spec changes that cluster in a way that cannot be applied.
std::unique_ptr<Operation> begin(const ports::World& world, const Spec& spec, Duration patience);

// Asks the provider and the agents, and changes nothing.
Plan make_plan(Operation& operation);

// Executes `approved`, and returns once every node is Ready and DNS answers.
void apply(Operation& operation, const Plan& approved);

}  // namespace slipway::engine

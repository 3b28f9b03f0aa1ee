// Moves a cluster to its spec. The caller holds the cluster's lock for whatever changes it.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Throws if a later Slipway has changed the cluster, since saving its record would drop what this one does not know.
void refuse_if_newer(const Cluster& cluster);

// Starts from what the store holds, and fetches any program that the spec newly asks for. Throws if the spec changes a
// field that cannot change. Under a lock, it also fences the agents.
std::unique_ptr<Operation> begin(const ports::World& world, Request request);

// Asks the provider and the agents, and changes nothing.
Plan make_plan(Operation& operation);
// The same for a roll of one group's nodes, or of all.
Plan make_roll_plan(Operation& operation);

// Returns the nodes that it rolled.
Strings roll(Operation& operation, Plan approved);

// Throws if the plan has any.
void refuse_blockers(const Plan& plan);

// Executes `approved`, and returns once every node that it does not leave alone is Ready and DNS answers. It plans
// again as it learns more, but disrupts no node that `approved` did not.
void apply(Operation& operation, const Plan& approved);

}  // namespace slipway::engine

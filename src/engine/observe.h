// Asking the provider, the agents and the API how things are.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

Observed observe(Operation& operation);

// Makes every agent that answers refuse earlier holders of the lock. It comes before observing, so that they can change
// nothing that the plan has seen.
void fence_agents(Operation& operation);

// Adds what the provider finds on the machines that the plan would take: to its reasons, its warnings and its blockers.
void survey_new_machines(Operation& operation, Plan& plan);

// Warnings that need a look at the workloads: drains that will not end, data that goes with a node, APIs that go.
Strings cautions(Operation& operation, const Plan& plan, const Observed& observed);

}  // namespace slipway::engine

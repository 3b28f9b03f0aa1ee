// Asking the provider, the agents and the API how things are.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// An API that has lost its etcd does not answer, so asking it for its Nodes takes the whole time limit.
enum class AskApi { no, yes };

Observed observe(Operation& operation, AskApi ask_api = AskApi::yes);

// Nothing if its agent does not answer, though it is asked a few times.
std::optional<NodeStatus> status_if_any(Operation& operation, const RosterEntry& node);

// Makes every agent that answers refuse earlier holders of the lock. It comes before observing, so that they can change
// nothing that the plan has seen.
void fence_agents(Operation& operation);

// Adds what the provider finds on the machines that the plan would take: to its reasons, its warnings and its blockers.
void survey_new_machines(Operation& operation, Plan& plan);

// Warnings that need a look at the workloads: drains that will not end, APIs that go.
Strings cautions(Operation& operation, const Plan& plan, const Observed& observed);

}  // namespace slipway::engine

// Bringing what the record says of each machine up to date, so that a plan shows the config that follows from it.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Only an apply does it, since it may restart a kubelet. A node of an earlier release gets today's defaults with its
// new agent. Nothing is saved until the plan is carried out. Returns warnings for the plan.
Strings refresh_traits(Operation& operation, const Observed& observed);

// A machine may have been made with the cluster's own agent, of an earlier release, which drops part of its config.
void suit_old_agents(Operation& operation, const Observed& observed);

}  // namespace slipway::engine

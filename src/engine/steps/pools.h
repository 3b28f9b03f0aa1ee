// Keeping the pools in step with a cluster's roster.
#pragma once

#include "engine/ports/world.h"

namespace slipway::engine {

// After a change: gives back each host that did not become a node, and forgets those that were never leased.
void return_unused_hosts(const ports::World& world);

}  // namespace slipway::engine

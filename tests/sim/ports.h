// The engine's ports, over a simulated world.
#pragma once

#include "engine/ports/world.h"
#include "world.h"

namespace slipway::sim {

std::unique_ptr<ports::Agents> agents_of(World& world);
std::unique_ptr<ports::Kubernetes> kubernetes_of(World& world);

// Calls `use` with all of them.
void with_ports(World& world, const std::function<void(const ports::World&)>& use);

}  // namespace slipway::sim

// The engine's ports, over a simulated world. `epoch` is that of the lock that their user holds.
#pragma once

#include "engine/ports/world.h"
#include "world.h"

namespace slipway::sim {

std::unique_ptr<ports::Agents> agents_of(World& world, int64_t epoch);
std::unique_ptr<ports::Kubernetes> kubernetes_of(World& world);
std::unique_ptr<ports::Machines> machines_of(World& world);
std::unique_ptr<ports::Pools> pools_of(World& world);

// All of them, for one command. Its lock cuts off whoever held it before.
std::unique_ptr<ports::Environment> environment_of(World& world);

}  // namespace slipway::sim

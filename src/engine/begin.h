// Resolving a request against what the store holds.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Settles which nodes there are to be, and fetches any program that the spec newly asks for. Throws if the spec changes
// a field that cannot change. Under a lock, it also fences the agents. Only Change::open() calls it.
std::shared_ptr<Operation> begin(const ports::World& world, Request request, std::shared_ptr<Approval> approval);

}  // namespace slipway::engine

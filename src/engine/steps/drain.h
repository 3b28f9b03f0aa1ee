// Moving a node's pods elsewhere, through the eviction API.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// For Slipway's own ends. If the drain fails, and again at end_turn(), the cordon is left as the operator had it.
void drain_for_a_turn(Operation& operation, const std::string& node);
void end_turn(Operation& operation, const std::string& node);

}  // namespace slipway::engine

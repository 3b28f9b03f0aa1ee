// The configs in between: a node moves from one config to the next a few components at a time.
#pragma once

#include "core/model/node_config.h"

namespace slipway::render {

// The components of `target` that a node with `current` would have to start or restart.
Strings components_due(const std::optional<NodeConfig>& current, const NodeConfig& target);

// `target`, but with each component that is not in `take` left as it is, or left out if the node does not have it.
// With nothing to take, it is the part of the change that restarts nothing.
NodeConfig blend(const std::optional<NodeConfig>& current, NodeConfig target, const Strings& take);

NodeConfig without(NodeConfig config, const Strings& components);

}  // namespace slipway::render

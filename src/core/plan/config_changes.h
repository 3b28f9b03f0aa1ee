// How one config of a node differs from another, each as "NAME: OLD -> NEW". For this folder only.
#pragma once

#include "core/model/node_config.h"

namespace slipway::plan {

// In the flags of these components, and in the files that they read as they start.
Strings component_changes(const NodeConfig& from, const NodeConfig& to, const Strings& components);
// In files, links, sysctls, images and controllers.
Strings quiet_changes(const NodeConfig& from, const NodeConfig& to);

}  // namespace slipway::plan

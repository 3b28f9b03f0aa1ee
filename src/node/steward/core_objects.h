// Puts back the API objects that components and agents need: their RBAC, Slipway's namespace and its ConfigMaps.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::steward {

// Watches them, for as long as this controller is the steward.
void keep_core_objects(BackgroundTask& task, const NodeConfig& config);
// Once, for a controller that cannot stand for steward because the Lease's namespace or its own rights are gone.
void repair_core_objects(const NodeConfig& config, const std::stop_token& stop);

}  // namespace slipway::steward

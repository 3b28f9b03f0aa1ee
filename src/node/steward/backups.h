// Backups on the spec's schedule.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::steward {

// It goes by this controller's own last one, so a new steward may make one early, and never makes one late.
void keep_backups(BackgroundTask& task, const NodeConfig& config);

}  // namespace slipway::steward

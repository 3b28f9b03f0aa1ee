// Backups on the spec's schedule.
#pragma once

#include "base/chores.h"
#include "model/node_config.h"

namespace slipway::steward {

// It goes by this controller's own last one, so a new steward may make one early, and never makes one late.
void keep_backups(Chore& chore, const NodeConfig& config);

}  // namespace slipway::steward

// Opening backups for the engine.
#pragma once

#include "engine/ports/backups.h"

namespace slipway::app {

// One in a file or at a URL, which needs no cluster.
std::shared_ptr<const ports::Backup> open_backup_at(const std::string& place, const Secret& key);

}  // namespace slipway::app

// The engine's ports for what lies outside a cluster's machines, over the real things.
#pragma once

#include <memory>

#include "engine/ports/world.h"

namespace slipway::app {

class Workspace;

std::unique_ptr<ports::Pools> new_pools(Workspace& workspace);
std::unique_ptr<ports::Backups> new_backups(Workspace& workspace);
// `is_shared` says that the store is in a bucket.
std::unique_ptr<ports::Cleanup> new_cleanup(Workspace& workspace, bool is_shared);
std::unique_ptr<ports::JoinRecords> new_join_records(Workspace& workspace);

}  // namespace slipway::app

// The engine's ports for what lies outside a cluster's machines, over the real things.
#pragma once

#include <memory>

#include "adapters/store/location.h"
#include "engine/ports/world.h"

namespace slipway::app {

class Workspace;

std::unique_ptr<ports::Pools> new_pools(Workspace& workspace);
std::unique_ptr<ports::Backups> new_backups(Workspace& workspace);
std::unique_ptr<ports::Cleanup> new_cleanup(Workspace& workspace, const store::Location& root);
std::unique_ptr<ports::Bindings> new_bindings(Workspace& workspace);
std::unique_ptr<ports::JoinRecords> new_join_records(Workspace& workspace);

}  // namespace slipway::app

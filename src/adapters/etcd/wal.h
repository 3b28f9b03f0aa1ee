// Checking a member's write-ahead log without etcd, whose own tools for that are not in its releases.
#pragma once

#include "adapters/os/files.h"

namespace slipway::etcd {

// What is wrong with the segments in the folder, or "". A torn last write is no damage, since etcd repairs that.
std::string wal_damage(const os::Path& folder);

}  // namespace slipway::etcd

// Snapshot files, through etcd's own tool: etcdutl, or before 3.5, etcdctl.
#pragma once

#include "adapters/os/files.h"
#include "base/time.h"
#include "core/model/backup.h"

namespace slipway::etcd {

// Throws unless the file ends with the SHA-256 of all that comes before.
void verify_checksum(const os::Path& snapshot);

struct SnapshotStatus {
  int64_t revision = 0;
  int64_t keys = 0;
};

// It walks every page, and throws for one that is damaged.
SnapshotStatus inspect(const os::Path& tool, const os::Path& snapshot, const Deadline& deadline);

// Makes the data of the member `name`. Returns false if the tool is too old to move the revision on.
bool restore(const EtcdRestore& order, const std::string& name, const os::Path& snapshot, const os::Path& data);

}  // namespace slipway::etcd

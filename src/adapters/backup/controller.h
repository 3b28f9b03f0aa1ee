// Making backups on a controller, and keeping them there or on a worker.
#pragma once

#include "adapters/backup/storage.h"
#include "core/model/node_config.h"

namespace slipway::backup {

// Writes a verified one into `folder`. `revision` is that of the spec to restore it with, or 0 to choose.
BackupEntry make(const NodeConfig& config, const std::string& kind, int revision, const os::Path& folder,
                 const std::stop_token& stop = {});

// The same, but it goes where backups of its kind are kept, and the oldest of that kind then go.
BackupEntry make_and_keep(const NodeConfig& config, const std::string& kind, int revision = 0,
                          const std::stop_token& stop = {});

// Those from before an upgrade stay on the node, where a rollback can have them with no network.
std::unique_ptr<BackupStorage> storage_for(const NodeConfig& config, const std::string& kind);
BackupList list(const NodeConfig& config);

// The bytes that the cluster's backups may take in this node's folder.
int64_t budget(const NodeConfig& config);
// Throws unless one of that size can be taken in, and leave room for etcd.
void check_room_for_copy(const NodeConfig& config, int64_t size);

// When this node last kept one where the spec says, or was sent the latest, in seconds since 1970; or 0.
int64_t last_kept();
void hear_of_backup(int64_t time);

os::TempDir scratch();

}  // namespace slipway::backup

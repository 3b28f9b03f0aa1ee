// What a destroyed cluster leaves in its store: a last backup, and the keys that open all of its backups.
#pragma once

#include "adapters/store/backup_keys.h"
#include "app/workspace/workspace.h"

namespace slipway::app {

store::BackupKeys backup_key_record(Workspace& workspace);

// Before the cluster's own files are erased.
void keep_backup_keys(Workspace& workspace);

// Those of the cluster and of any that it was restored from; or if the store has no such cluster, those of the
// destroyed ones that had its name.
Secret backup_keys_for(Workspace& workspace);
// Those, and the keys of every other destroyed cluster that can be read: all that may open a file which is named.
Secret all_backup_keys(Workspace& workspace);
bool is_destroyed(Workspace& workspace);

// The folder or URL in the store where last backups go.
std::string last_backups_place(const store::Location& root);

}  // namespace slipway::app

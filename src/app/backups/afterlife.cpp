#include "app/backups/afterlife.h"

namespace slipway::app {

store::BackupKeys backup_key_record(Workspace& workspace) { return {workspace.documents(), workspace.name}; }

void keep_backup_keys(Workspace& workspace) {
  const std::optional<Cluster> cluster = workspace.store.cluster();
  if (!cluster || cluster->existing || (!cluster->created && cluster->ancestors.empty())) return;
  std::optional<ClusterKeys> keys;
  try {
    keys = workspace.store.keys();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    workspace.progress.warn(fmt::format("the backup key is not kept: {}", error.what()));
  }
  // An interrupted `destroy` may have kept them, and erased the originals.
  if (!keys) return;
  backup_key_record(workspace).keep(cluster->id, backup_keys_of(*keys),
                                    workspace.store.is_encrypted() ? store::key_from_environment() : std::nullopt);
}

bool is_destroyed(Workspace& workspace) {
  return !workspace.store.cluster() && backup_key_record(workspace).has_kept();
}

Secret backup_keys_for(Workspace& workspace) {
  if (is_destroyed(workspace)) return backup_key_record(workspace).kept(store::key_from_environment());
  workspace.cluster();
  return backup_keys_of(workspace.keys());
}

Secret all_backup_keys(Workspace& workspace) {
  std::string lines = workspace.store.cluster() || is_destroyed(workspace) ? backup_keys_for(workspace).reveal() : "";
  for (const std::string& name : store::BackupKeys::names(workspace.documents())) {
    try {
      lines += store::BackupKeys(workspace.documents(), name).kept(store::key_from_environment()).reveal();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) throw;
    }
  }
  return Secret(lines);
}

std::string last_backups_place(const store::Location& root) {
  return root.str() + "/backups/" + root.in_full().substr(root.str().size());
}

}  // namespace slipway::app

#include "app/backups/afterlife.h"

namespace slipway::app {
namespace {

Secret with_kept_keys(Workspace& workspace, const Secret& first, const std::optional<Strings>& cluster_ids) {
  Strings keys = words(first.reveal());
  for (const std::string& name : store::BackupKeys::names(workspace.documents())) {
    try {
      store::BackupKeys record(workspace.documents(), name);
      for (const std::string& key : words(record.kept(store::key_from_environment(), cluster_ids).reveal())) {
        if (!is_one_of(key, keys)) keys.push_back(key);
      }
    } catch (const Error& error) {
      // Another cluster's passphrase is not to be expected.
      if (error.kind() != ErrorKind::denied) workspace.progress.warn(error.what());
    }
  }
  return Secret(keys.empty() ? "" : join(keys, "\n") + "\n");
}

}  // namespace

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
  const Strings ancestors = workspace.cluster().ancestors;
  const Secret own = backup_keys_of(workspace.keys());
  return ancestors.empty() ? own : with_kept_keys(workspace, own, ancestors);
}

Secret all_backup_keys(Workspace& workspace) {
  const bool is_known = workspace.store.cluster() || is_destroyed(workspace);
  return with_kept_keys(workspace, is_known ? backup_keys_for(workspace) : Secret(), std::nullopt);
}

std::string last_backups_place(const store::Location& root) {
  return root.str() + "/backups/" + root.in_full().substr(root.str().size());
}

}  // namespace slipway::app

// Making, finding and opening backups, from the operator's side.
#pragma once

#include "adapters/backup/archive.h"
#include "adapters/backup/rehearsal.h"
#include "app/workspace/workspace.h"

namespace slipway::app {

// Where the spec says; or else at `to`, which is a file, a folder or a URL that this host can write to.
BackupEntry create_backup(Workspace& workspace, const std::string& to);
// The same; but if the cluster cannot make one, it fetches the newest that a node has.
BackupEntry save_last_backup(Workspace& workspace, const std::string& to);

struct FoundBackup {
  BackupEntry entry;
  Strings holders;  // the nodes that can read it, controllers first; none if this host has to
};

// Of every node that holds any and answers, oldest first. It warns of a controller that does not answer.
std::vector<FoundBackup> list_backups(Workspace& workspace);
// Those in a folder of this host's, or under a URL.
std::vector<FoundBackup> backups_at(const std::string& place);

// Whether it names a file or a URL, rather than a backup of the cluster's by its id.
bool is_place(const std::string& typed);
// By its id, or "latest".
FoundBackup find_backup(Workspace& workspace, const std::string& typed);
// Every copy that was found.
void remove_backup(Workspace& workspace, const FoundBackup& found);

// One that has been read whole, and found sound. Its snapshot is on this host while this lives.
class OpenBackup {
 public:
  OpenBackup(const std::string& place, const Secret& key);
  OpenBackup(Workspace& workspace, const FoundBackup& found, const Secret& key);

  Spec spec() const;
  const AssetSet& assets() const;

 private:
  os::TempDir folder_;

 public:
  const std::string name;  // as `restore` takes it
  const Secret key;
  const backup::Contents contents;
};

backup::Rehearsal verify_backup(Workspace& workspace, const OpenBackup& backup);

}  // namespace slipway::app

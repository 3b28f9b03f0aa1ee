// Backups, as a restore uses them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/model/backup.h"

namespace slipway::ports {

// One that has been read whole, and found sound.
struct Backup {
  std::string name;  // as `restore` takes it
  BackupManifest manifest;
  StoreCopy state;
  Spec spec;  // that its data was written under, and the programs of that
  AssetSet assets;
  std::filesystem::path snapshot;     // it is there for as long as this lives
  std::function<ClusterKeys()> keys;  // with those that only the backup key opens
};

class Backups {
 public:
  virtual ~Backups() = default;

  // By its id, file or URL, or `latest`. Without a key, it is opened with the cluster's.
  virtual std::shared_ptr<const Backup> open(const std::string& name, const std::optional<Secret>& key) = 0;
  // The latest from before an upgrade that the programs of that revision can read. Null if there is none.
  virtual std::shared_ptr<const Backup> from_before_upgrade(const Revision& target) = 0;
};

}  // namespace slipway::ports

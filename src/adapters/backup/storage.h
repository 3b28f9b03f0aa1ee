// Where backups are kept: a folder, or a bucket.
#pragma once

#include <memory>
#include <stop_token>

#include "adapters/http/outbound.h"
#include "adapters/os/files.h"
#include "core/model/retention.h"

namespace slipway::backup {

class BackupStorage {
 public:
  virtual ~BackupStorage() = default;

  virtual std::string where(const std::string& file) const = 0;
  virtual std::map<std::string, int64_t> sizes() = 0;
  virtual bool has(const std::string& file) = 0;
  // It appears whole or not at all.
  virtual void put(const std::string& file, const os::Path& from, const std::stop_token& stop) = 0;
  virtual void get(const std::string& file, const std::function<void(std::string_view)>& sink) = 0;
  virtual void remove(const std::string& file) = 0;
};

std::unique_ptr<BackupStorage> folder_storage(const os::Path& folder);
// `credentials` is KEY_ID:SECRET_KEY, and the environment has no say.
std::unique_ptr<BackupStorage> spec_storage(const BackupSpec& spec, const Secret& credentials,
                                            const http::Outbound& outbound);

// One file that the operator names, by its path or as s3://BUCKET/KEY, with the environment's credentials. If that
// ends in a slash or is a folder, `file` is empty.
struct Place {
  std::unique_ptr<BackupStorage> storage;
  std::string file;
};
Place place_at(const std::string& typed);

// CLUSTER_ID_ERA_TIME_NODE_KIND.age.
std::string file_name(const std::string& cluster, const BackupEntry& entry);
// Oldest first. Files with other names are none of Slipway's.
std::vector<BackupEntry> entries_on(BackupStorage& storage);

// Removes what surplus_backups() names.
void prune(BackupStorage& storage, const BackupEntry& newest, const Retention& retention);

}  // namespace slipway::backup

// What a store knows of a name's backup keys beyond the life of any one cluster: the keys of those that were destroyed,
// and which key someone has taken a copy of.
#pragma once

#include "adapters/store/documents.h"
#include "adapters/store/store_key.h"

namespace slipway::store {

class BackupKeys {
 public:
  BackupKeys(Documents& documents, const std::string& cluster) : documents_(documents), cluster_(cluster) {}

  // Those that have a record.
  static Strings names(Documents& documents);

  // They are encrypted with `key`, if there is one.
  void keep(const std::string& cluster_id, const Secret& keys, const std::optional<StoreKey>& key);
  bool has_kept();
  // A line each, newest first. Throws an Error of kind `denied` if some are kept and `key` opens none of them.
  Secret kept(const std::optional<StoreKey>& key);
  void forget_kept();

  // Each takes the key's public half.
  void note_exported(const std::string& recipient);
  bool is_exported(const std::string& recipient);

  void copy_to(Documents& other);

 private:
  std::string document() const { return "backup-keys/" + cluster_; }

  Documents& documents_;
  std::string cluster_;
};

}  // namespace slipway::store

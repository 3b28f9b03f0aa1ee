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
  // With `cluster_ids`, only of those clusters.
  Secret kept(const std::optional<StoreKey>& key, const std::optional<Strings>& cluster_ids = std::nullopt);
  // Those that `old_key` opens, or that are not encrypted, are kept with `new_key` from now on.
  void change_key(const std::optional<StoreKey>& old_key, const std::optional<StoreKey>& new_key);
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

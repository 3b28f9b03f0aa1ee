// One cluster's part of a store, be that a folder or a bucket.
#pragma once

#include <memory>

#include "adapters/os/files.h"
#include "adapters/store/lease.h"
#include "adapters/store/location.h"
#include "adapters/store/store_key.h"
#include "base/error.h"
#include "core/model/cloud.h"
#include "engine/ports/store.h"

namespace slipway::store {

class Objects;
class SealedParts;
class Vault;

// Those that have a record, and have not moved away.
Strings cluster_names(const Location& root);

class ClusterStore : public ports::Store {
 public:
  ClusterStore(const Location& root, const std::string& name, Duration lease = kLease);
  // Leaves no files behind for a cluster that never came to be, unless it has keys or secrets.
  ~ClusterStore() override;

  // Until this object ends. Throws an Error of kind `locked` that names the holder. Nothing is written without it, and
  // it is not taken for a cluster that has moved away, or whose key is missing or wrong.
  void lock(std::string_view purpose, Takeover takeover = Takeover::if_abandoned);
  std::optional<std::string> lock_holder() const;
  void erase() override;

  // Those of the record, the keys, the observer's credentials, the secrets' index and the revisions' specs that are
  // damaged, or are missing though there is a record.
  Strings damaged_files();
  // For `state recover`. From now on a damaged file reads as an absent one, and is copied before it is replaced.
  void overlook_damage() { overlooks_damage_ = true; }
  bool has_spec(int revision);
  // If it is damaged, from the names of the values' files.
  void rebuild_secret_index();

  // Throws if the cluster has moved away.
  std::optional<Cluster> cluster() override;
  void save(const Cluster& cluster) override;
  // Without the key of an encrypted store, it has placeholders for what may be secret. Taking the lock needs the key.
  Spec spec(int revision) override;
  void save(int revision, const Spec& spec) override;
  std::optional<ClusterKeys> keys() override;
  void save(const ClusterKeys& keys) override;
  std::optional<Access> observer() override;
  void save(const Access& observer) override;
  StringMap secret_stamps() override;
  Secret secret(const std::string& name) override;
  void offer_secrets(const StoreCopy& copy) override;
  void keep_offered_secrets() override;
  Fence fence() override;
  void raise_fence_above(int64_t epoch) override;
  void journal(std::string_view event, std::string_view action, std::string_view target) override;

  std::optional<CloudRecord> cloud_record();
  void save(const CloudRecord& record);
  std::optional<CloudKeys> cloud_keys();
  void save(const CloudKeys& keys);
  std::optional<TofuState> tofu_state();
  void save(const TofuState& state);

  // When each was set, by name.
  StringMap secret_times();
  // It gets a new stamp, unless it is one that is being put back.
  void set_secret(const std::string& name, const Secret& value, std::string stamp = "");
  void remove_secret(const std::string& name);

  // For a plan without the key: from now on, a stored spec's placeholders are filled in from this one.
  void assume_secrets_of(const Spec& spec) { assumed_ = spec; }
  // For a reader that has no use for those parts, since opening them takes a key derivation.
  void withhold_secrets();
  bool has_withheld() const;

  // In place of the environment's.
  void use_key(StoreKey key);
  bool is_encrypted();
  bool is_opened_by(const StoreKey& key);
  // Each can be interrupted anywhere, and is finished by calling it again. The first also changes the key.
  void encrypt(const StoreKey& key);
  void decrypt();

 private:
  template <typename T>
  std::optional<T> read(const std::string& file) const;
  // Whether the file is there, and cannot be used.
  bool is_damaged(const std::string& file) const;
  void keep_if_damaged(const std::string& file);
  Error unusable(const std::string& file, const std::string& why) const;
  // The key that is set, if the cluster is new and not yet encrypted.
  std::optional<StoreKey> key_for_new_cluster();
  void write_secret(const std::string& file, const std::string& content);
  Spec checked_spec(int revision, const std::string& text) const;
  // Moves the secret parts of what was stored whole, by an earlier release or before encryption, to the vault.
  void seal_parts();
  void remove_values_of(const std::string& name, const std::string& kept_stamp);

  std::string name_;
  std::unique_ptr<Objects> objects_;
  std::unique_ptr<Vault> vault_;
  std::unique_ptr<SealedParts> parts_;
  std::optional<Spec> assumed_;
  bool locked_ = false;
  std::map<std::string, Secret> offered_;
  StringMap offered_stamps_;
  bool overlooks_damage_ = false;
};

}  // namespace slipway::store

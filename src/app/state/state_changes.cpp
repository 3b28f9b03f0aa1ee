#include "app/state/state_changes.h"

#include "adapters/store/backup_keys.h"
#include "adapters/store/move.h"
#include "app/access/issued.h"
#include "app/workspace/workspace.h"
#include "base/error.h"

namespace slipway::app {
namespace {

store::StoreKey required_key(const std::string& prefix, std::string_view what) {
  if (auto key = store::key_from_environment(prefix)) {
    store::check_strength(*key);
    return std::move(*key);
  }
  throw Error(ErrorKind::invalid, "{} is not set", what).next(fmt::format("set {0}PASSPHRASE or {0}KEY_FILE", prefix));
}

// To run an interrupted move again must not move some other cluster instead.
std::string cluster_to_move(const store::Location& from, const std::string& typed) {
  if (!typed.empty()) return choose_cluster(from, typed);
  const Strings unfinished = store::half_moved_clusters(from);
  const bool has_others = !store::cluster_names(from).empty();
  if (unfinished.size() == 1 && !has_others) return unfinished.front();
  if (!unfinished.empty()) {
    throw Error(ErrorKind::invalid, "the move of {} is unfinished", join(unfinished, " and "))
        .next("choose the cluster to move with -c NAME");
  }
  if (!has_others) store::refuse_if_any_moved(from);
  return choose_cluster(from, typed);
}

}  // namespace

void encrypt_state(store::ClusterStore& store, const std::string& /*name*/) {
  const store::StoreKey key = required_key("SLIPWAY_", "the key to encrypt with");
  store.lock("state encrypt");
  store.encrypt(key);
}

void rekey_state(store::ClusterStore& store, const std::string& name) {
  if (!store.is_encrypted()) {
    throw Error(ErrorKind::invalid, "cluster {} is not encrypted, so it has no key to change", name)
        .next("`slipway state encrypt` encrypts it");
  }
  const store::StoreKey key = required_key("SLIPWAY_NEW_", "the new key");
  // An interrupted run may have got that far.
  if (store.is_opened_by(key)) store.use_key(key);
  store.lock("state rekey");
  store.encrypt(key);
}

void decrypt_state(store::ClusterStore& store, const std::string& /*name*/) {
  store.lock("state decrypt");
  store.decrypt();
}

std::string move_state(const store::Location& from, const std::string& typed, const store::Location& to) {
  std::string name = cluster_to_move(from, typed);
  // Someone who has set a key expects no plain secret to reach a bucket, whose old versions may keep it for ever.
  if (to.bucket() && is_one_of(name, store::cluster_names(from)) && !store::ClusterStore(from, name).is_encrypted() &&
      store::key_from_environment()) {
    throw Error(ErrorKind::invalid, "a key is set, but cluster {} is not encrypted, and a move does not encrypt it",
                name)
        .next(fmt::format("run `slipway state encrypt -c {}` first, or unset the key", name));
  }
  store::move_cluster(name, from, to);
  // If this is cut short, running the move again gets here.
  const auto source = store::open_documents(from);
  const auto destination = store::open_documents(to);
  copy_issued(*source, *destination, name);
  store::BackupKeys(*source, name).copy_to(*destination);
  return name;
}

}  // namespace slipway::app

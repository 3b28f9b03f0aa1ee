#include "adapters/store/cluster_store.h"

#include <algorithm>

#include "adapters/store/claim.h"
#include "adapters/store/invariants.h"
#include "adapters/store/layout.h"
#include "adapters/store/move.h"
#include "adapters/store/sealed_parts.h"
#include "adapters/store/vault.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/spec/withheld.h"

namespace slipway::store {
namespace {

// An entry of the secrets' index is "STAMP TIME".
std::string stamp_in(const std::string& entry) { return split(entry, ' ').front(); }
std::string index_entry(const std::string& stamp) { return stamp + " " + short_timestamp(WallClock::now()); }

template <typename T>
T checked_value(const std::string& text, const std::string& where, const std::string& cluster) {
  T value = decode_stored<T>(text, where);
  std::string broken;
  if constexpr (requires { broken_invariant(value); }) broken = broken_invariant(value);
  if constexpr (std::is_same_v<T, Cluster>) {
    // The id becomes part of paths that root deletes.
    if (!is_dns_label(value.id) || value.name != cluster) broken = "it is not the record of cluster " + cluster;
  }
  if (!broken.empty()) throw Error(ErrorKind::failed, "{} is damaged: {}", where, broken);
  return value;
}

// Those that `state recover` makes again, beside the revisions' specs.
bool is_recoverable(const std::string& file) { return is_one_of(file, {kRecord, kKeys, kObserver, kSecretIndex}); }

}  // namespace

Strings cluster_names(const Location& root) {
  Strings names = names_in(root);
  parallel_for(
      names.size(),
      [&](size_t i) {
        const auto objects = open_objects(root, names[i]);
        if (!objects->has(kRecord) || objects->has(kMoveNote)) names[i].clear();
      },
      8);
  std::erase(names, "");
  return names;
}

ClusterStore::ClusterStore(const Location& root, const std::string& name, Duration lease)
    : name_(name),
      objects_(open_objects(root, name, lease)),
      vault_(std::make_unique<Vault>(*objects_, name)),
      parts_(std::make_unique<SealedParts>(*vault_)) {}

ClusterStore::~ClusterStore() {
  try {
    if (!locked_ || objects_->has(kRecord)) return;
    const Strings files = objects_->list();
    if (!files.empty() && std::ranges::none_of(files, is_worth_keeping)) objects_->remove(files);
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

void ClusterStore::lock(std::string_view purpose, Takeover takeover) {
  const auto check = [&] {
    refuse_if_moved(*objects_, name_);
    vault_->check_key();
    if (const auto key = key_for_new_cluster()) check_strength(*key);
  };
  check();
  with_context("cluster " + name_, [&] { objects_->lock(describe_holder(purpose), takeover); });
  locked_ = true;
  parts_->set_reading(SealedParts::Reading::always);
  // The last holder may have changed either.
  check();
}

std::optional<std::string> ClusterStore::lock_holder() const { return objects_->holder(); }
Fence ClusterStore::fence() { return locked_ ? objects_->fence() : Fence{}; }
void ClusterStore::raise_fence_above(int64_t epoch) { objects_->raise_fence_above(epoch); }

void ClusterStore::erase() {
  Strings files = objects_->list();
  // Nothing goes before what needs it.
  std::ranges::stable_sort(files, {}, [](const std::string& file) {
    if (file == kSecretIndex || file == kCloudRecord) return 0;
    // The record and the specs can be read without these only once the keyring has gone.
    if (is_part_file(file)) return 3;
    if (is_secret_file(file)) return 1;
    if (file == kKeyring || file == kObserver || file == kJournal) return 2;
    return file == kRecord ? 4 : 5;
  });
  objects_->remove(files);
  objects_->sweep();
}

Error ClusterStore::unusable(const std::string& file, const std::string& why) const {
  if (!is_recoverable(file) && !file.starts_with("revisions/"))
    return Error(ErrorKind::failed, "{}", why).next("put it back from a copy of the store");
  return Error(ErrorKind::failed, "{}", why)
      .next(fmt::format("put it back from a copy of the store, or run `slipway state recover -c {}`, which takes it "
                        "from a controller; for a cluster on hosts, add -f with its spec",
                        name_));
}

template <typename T>
std::optional<T> ClusterStore::read(const std::string& file) const {
  if (overlooks_damage_ && is_damaged(file)) return std::nullopt;
  const auto text = is_secret_file(file) ? vault_->read(file) : objects_->read(file);
  if (!text) return std::nullopt;
  try {
    T value = checked_value<T>(*text, objects_->where(file), name_);
    if constexpr (std::is_same_v<T, Cluster>) value = parts_->join(std::move(value));
    return value;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    throw unusable(file, error.what());
  }
}

Spec ClusterStore::checked_spec(int revision, const std::string& text) const {
  const std::string where = objects_->where(revision_file(revision));
  try {
    return parts_->join(revision, text);
  } catch (Error& error) {
    // Only the refusal of a newer format says what to do next.
    if (error.next_step().empty() && error.kind() != ErrorKind::unavailable && error.kind() != ErrorKind::denied)
      throw Error(ErrorKind::failed, "{} is damaged: {}", where, error.what());
    error.add_context(where);
    throw;
  }
}

bool ClusterStore::is_damaged(const std::string& file) const {
  // Outside the `try`, since a file that cannot be read just now may well be whole.
  const auto text = objects_->read(file);
  if (!text) return false;
  try {
    if (file == kRecord) parts_->join(checked_value<Cluster>(*text, file, name_));
    if (file == kKeys) checked_value<ClusterKeys>(vault_->read(file).value_or(""), file, name_);
    if (file == kObserver) checked_value<Access>(*text, file, name_);
    if (file == kSecretIndex) checked_value<StringMap>(*text, file, name_);
    if (file.starts_with("revisions/"))
      checked_spec(static_cast<int>(parse_integer(os::Path(file).stem().native()).value()), *text);
    return file.starts_with("revisions/") && SealedParts::is_split(*text) && parts_->are_lost();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    return true;
  }
}

bool ClusterStore::has_spec(int revision) {
  return objects_->has(revision_file(revision)) && !is_damaged(revision_file(revision));
}

Strings ClusterStore::damaged_files() {
  if (!objects_->has(kRecord)) return {};
  Strings files;
  for (const char* file : {kRecord, kKeys, kObserver, kSecretIndex}) {
    if (is_damaged(file) || (file == std::string(kKeys) && !objects_->has(file))) files.emplace_back(file);
  }
  if (is_one_of(kRecord, files)) return files;
  const Cluster record = cluster().value();
  for (const Revision& entry : record.history) {
    if (!has_spec(entry.number)) files.push_back(revision_file(entry.number));
  }
  return files;
}

void ClusterStore::keep_if_damaged(const std::string& file) {
  if (!overlooks_damage_ || !is_damaged(file)) return;
  const std::string aside = fmt::format("{}.damaged-{}", file, compact_timestamp(WallClock::now()));
  const std::string text = objects_->read(file).value();
  is_secret_file(aside) ? vault_->write(aside, text) : objects_->write(aside, text);
}

void ClusterStore::rebuild_secret_index() {
  if (!is_damaged(kSecretIndex)) return;
  StringMap index;
  for (const std::string& file : objects_->list()) {
    if (!is_value_file(file)) continue;
    // NAME.STAMP.json
    const os::Path stem = os::Path(file).stem();
    if (stem.has_extension()) index[stem.stem()] = index_entry(stem.extension().native().substr(1));
  }
  keep_if_damaged(kSecretIndex);
  objects_->write(kSecretIndex, encode_stored(index));
}

std::optional<Cluster> ClusterStore::cluster() {
  auto cluster = read<Cluster>(kRecord);
  // Afterwards, because a move writes its note before it removes the record.
  refuse_if_moved(*objects_, name_);
  return cluster;
}

void ClusterStore::save(const Cluster& cluster) {
  keep_if_damaged(kRecord);
  objects_->write(kRecord, encode_stored(parts_->split(cluster)));
}

Spec ClusterStore::spec(int revision) {
  const std::string file = revision_file(revision);
  const auto text = objects_->read(file);
  if (!text) throw unusable(file, objects_->where(file) + " is missing");
  try {
    Spec stored = checked_spec(revision, *text);
    return assumed_ && has_withheld() ? spec::filled_from(stored, *assumed_) : stored;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    throw unusable(file, error.what());
  }
}

void ClusterStore::save(int revision, const Spec& spec) {
  // A new cluster's spec may be stored before its keys.
  if (const auto key = key_for_new_cluster()) vault_->encrypt(*key);
  seal_parts();
  keep_if_damaged(revision_file(revision));
  objects_->write(revision_file(revision), parts_->split(revision, spec));
}

void ClusterStore::withhold_secrets() { parts_->set_reading(SealedParts::Reading::never); }

bool ClusterStore::has_withheld() const { return parts_->has_withheld(); }

void ClusterStore::seal_parts() {
  if (!is_encrypted() || objects_->has(kPartsSealed) || !objects_->has(kRecord) || is_damaged(kRecord)) return;
  const Cluster record = cluster().value();
  for (const Revision& entry : record.history) {
    if (!has_spec(entry.number)) continue;
    const std::string open = parts_->split(entry.number, spec(entry.number));
    if (SealedParts::is_split(open)) objects_->write(revision_file(entry.number), open);
  }
  save(record);
  vault_->write(kPartsSealed, encode_stored(StringMap{}));
  objects_->sweep();
}

std::optional<ClusterKeys> ClusterStore::keys() { return read<ClusterKeys>(kKeys); }

void ClusterStore::save(const ClusterKeys& keys) {
  keep_if_damaged(kKeys);
  // No key is ever deleted: data that it encrypted may turn up.
  if (const auto old = this->keys())
    write_secret(older_keys_file(format_timestamp(WallClock::now())), encode_stored(*old));
  write_secret(kKeys, encode_stored(keys));
}

std::optional<Access> ClusterStore::observer() { return read<Access>(kObserver); }

void ClusterStore::save(const Access& observer) {
  keep_if_damaged(kObserver);
  objects_->write(kObserver, encode_stored(observer));
}

std::optional<CloudRecord> ClusterStore::cloud_record() { return read<CloudRecord>(kCloudRecord); }
void ClusterStore::save(const CloudRecord& record) { objects_->write(kCloudRecord, encode_stored(record)); }
std::optional<CloudKeys> ClusterStore::cloud_keys() { return read<CloudKeys>(kCloudKeys); }
void ClusterStore::save(const CloudKeys& keys) { write_secret(kCloudKeys, encode_stored(keys)); }
std::optional<TofuState> ClusterStore::tofu_state() { return read<TofuState>(kTofuState); }
void ClusterStore::save(const TofuState& state) { write_secret(kTofuState, encode_stored(state)); }

void ClusterStore::journal(std::string_view event, std::string_view action, std::string_view target) {
  const StringMap entry = {{"time", format_timestamp(WallClock::now())},
                           {"event", std::string(event)},
                           {"action", std::string(action)},
                           {"target", std::string(target)}};
  objects_->append_to_journal(encode(entry) + "\n");
}

StringMap ClusterStore::secret_stamps() {
  StringMap stamps = read<StringMap>(kSecretIndex).value_or(StringMap{});
  for (auto& [name, entry] : stamps) entry = stamp_in(entry);
  stamps.insert(offered_stamps_.begin(), offered_stamps_.end());
  return stamps;
}

// Under their old stamps, so that nothing restarts on their account.
void ClusterStore::offer_secrets(const StoreCopy& copy) {
  const StringMap stored = secret_stamps();
  StringMap stamps = copy.cluster.secret_stamps;
  for (const auto& [name, value] : copy.secrets) {
    if (stored.contains(name)) continue;
    offered_[name] = value;
    offered_stamps_[name] = is_dns_label(stamps[name]) ? stamps[name] : to_hex(random_bytes(8));
  }
}

void ClusterStore::keep_offered_secrets() {
  const StringMap stamps = std::exchange(offered_stamps_, {});
  for (const auto& [name, value] : std::exchange(offered_, {})) set_secret(name, value, stamps.at(name));
}

StringMap ClusterStore::secret_times() {
  StringMap times = read<StringMap>(kSecretIndex).value_or(StringMap{});
  for (auto& [name, entry] : times) entry = split(entry, ' ').back();
  return times;
}

Secret ClusterStore::secret(const std::string& name) {
  if (offered_.contains(name)) return offered_.at(name);
  const StringMap stamps = secret_stamps();
  const std::string advice = fmt::format("`slipway secret set {} -c {}` stores it", name, name_);
  if (!stamps.contains(name)) throw Error(ErrorKind::invalid, "cluster {} has no secret {}", name_, name).next(advice);
  auto stored = read<StringMap>(value_file(name, stamps.at(name)));
  if (!stored) throw Error(ErrorKind::failed, "the store has lost the value of secret {}", name).next(advice);
  return Secret(from_base64((*stored)["base64"]));
}

// The index is what makes a value current, so a crash never leaves a new value under an old stamp.
void ClusterStore::set_secret(const std::string& name, const Secret& value, std::string stamp) {
  StringMap index = read<StringMap>(kSecretIndex).value_or(StringMap{});
  if (stamp.empty()) stamp = to_hex(random_bytes(8));
  write_secret(value_file(name, stamp), encode_stored(StringMap{{"base64", to_base64(value.reveal())}}));
  index[name] = index_entry(stamp);
  objects_->write(kSecretIndex, encode_stored(index));
  remove_values_of(name, stamp);
}

void ClusterStore::remove_secret(const std::string& name) {
  StringMap index = read<StringMap>(kSecretIndex).value_or(StringMap{});
  index.erase(name);
  index.empty() ? objects_->remove({kSecretIndex}) : objects_->write(kSecretIndex, encode_stored(index));
  remove_values_of(name, "");
}

void ClusterStore::remove_values_of(const std::string& name, const std::string& kept_stamp) {
  Strings files = objects_->list();
  std::erase_if(files, [&](const std::string& file) {
    return !file.starts_with(value_files(name)) || file == value_file(name, kept_stamp);
  });
  objects_->remove(files);
}

std::optional<StoreKey> ClusterStore::key_for_new_cluster() {
  return objects_->has(kRecord) || is_encrypted() ? std::nullopt : vault_->key();
}

void ClusterStore::write_secret(const std::string& file, const std::string& content) {
  if (const auto key = key_for_new_cluster()) vault_->encrypt(*key);
  vault_->write(file, content);
}

void ClusterStore::use_key(StoreKey key) { vault_->use_key(std::move(key)); }
bool ClusterStore::is_encrypted() { return vault_->is_encrypted(); }
bool ClusterStore::is_opened_by(const StoreKey& key) { return vault_->is_opened_by(key); }

void ClusterStore::decrypt() {
  objects_->remove({kPartsSealed});
  vault_->decrypt();
}

void ClusterStore::encrypt(const StoreKey& key) {
  vault_->encrypt(key);
  seal_parts();
  objects_->sweep();
}

}  // namespace slipway::store

#include "adapters/store/backup_keys.h"

#include <algorithm>

#include "core/codec/fields.h"

namespace slipway::store {

struct KeptKeys {
  std::string cluster_id;
  bool is_sealed = false;
  Secret keys;
};

struct BackupKeysRecord {
  std::string exported;
  std::vector<KeptKeys> kept;  // newest first
};

SLIPWAY_FIELDS(KeptKeys, cluster_id, is_sealed, keys)
SLIPWAY_FIELDS(BackupKeysRecord, exported, kept)

namespace {

std::string sealing_context(const KeptKeys& kept) { return "slipway/backup-keys/" + kept.cluster_id; }

std::optional<std::string> opened(const KeptKeys& kept, const std::optional<StoreKey>& key) {
  if (!kept.is_sealed) return kept.keys.reveal();
  return key ? unseal_with(*key, sealing_context(kept), kept.keys.reveal()) : std::nullopt;
}

BackupKeysRecord keys_record(Documents& documents, const std::string& key) {
  return documents.get<BackupKeysRecord>(key).value_or(BackupKeysRecord{});
}

void edit_keys_record(Documents& documents, const std::string& key,
                      const std::function<void(BackupKeysRecord&)>& alter) {
  documents.change<BackupKeysRecord>(key, [&](std::optional<BackupKeysRecord>& record) {
    alter(record ? *record : record.emplace());
    if (record->exported.empty() && record->kept.empty()) record.reset();
  });
}

void add_kept(BackupKeysRecord& record, const KeptKeys& kept) {
  std::erase_if(record.kept, [&](const KeptKeys& other) { return other.cluster_id == kept.cluster_id; });
  record.kept.insert(record.kept.begin(), kept);
}

}  // namespace

Strings BackupKeys::names(Documents& documents) {
  Strings names;
  for (const auto& [name, version] : documents.versions("backup-keys")) names.push_back(name);
  return names;
}

void BackupKeys::keep(const std::string& cluster_id, const Secret& keys, const std::optional<StoreKey>& key) {
  KeptKeys kept{cluster_id, key.has_value(), keys};
  if (key) kept.keys = Secret(seal_with(*key, sealing_context(kept), keys.reveal()));
  edit_keys_record(documents_, document(), [&](BackupKeysRecord& record) { add_kept(record, kept); });
}

bool BackupKeys::has_kept() { return !keys_record(documents_, document()).kept.empty(); }

void BackupKeys::change_key(const std::optional<StoreKey>& old_key, const std::optional<StoreKey>& new_key) {
  const BackupKeysRecord record = keys_record(documents_, document());
  for (auto kept = record.kept.rbegin(); kept != record.kept.rend(); ++kept) {
    if (const auto keys = opened(*kept, old_key)) keep(kept->cluster_id, Secret(*keys), new_key);
  }
}

Secret BackupKeys::kept(const std::optional<StoreKey>& key, const std::optional<Strings>& cluster_ids) {
  BackupKeysRecord record = keys_record(documents_, document());
  std::erase_if(record.kept,
                [&](const KeptKeys& kept) { return cluster_ids && !is_one_of(kept.cluster_id, *cluster_ids); });
  std::string lines;
  for (const KeptKeys& kept : record.kept) lines += opened(kept, key).value_or("");
  if (!lines.empty() || record.kept.empty()) return Secret(lines);
  throw Error(ErrorKind::denied, "the backup key of the destroyed cluster {} is encrypted, and {}", cluster_,
              key ? key->origin + " does not open it" : "no key is set")
      .next("set SLIPWAY_PASSPHRASE or SLIPWAY_KEY_FILE as it was when the cluster was destroyed");
}

void BackupKeys::forget_kept() {
  edit_keys_record(documents_, document(), [](BackupKeysRecord& record) { record.kept.clear(); });
}

void BackupKeys::note_exported(const std::string& recipient) {
  edit_keys_record(documents_, document(), [&](BackupKeysRecord& record) { record.exported = recipient; });
}

bool BackupKeys::is_exported(const std::string& recipient) {
  return keys_record(documents_, document()).exported == recipient;
}

void BackupKeys::copy_to(Documents& other) {
  const auto own = documents_.get<BackupKeysRecord>(document());
  if (!own) return;
  edit_keys_record(other, document(), [&](BackupKeysRecord& record) {
    record.exported = own->exported;
    for (auto kept = own->kept.rbegin(); kept != own->kept.rend(); ++kept) add_kept(record, *kept);
  });
}

}  // namespace slipway::store

#include "core/model/keys.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"

namespace slipway {
namespace {

std::string stamp_of(const std::string& text) { return sha256_hex("slipway stamp " + text).substr(0, 16); }

void switch_over(ClusterKeys& keys, const Rotation& rotation) {
  for (auto& [name, pair] : keys.other_authorities) std::swap(keys.authorities.at(name), pair);
  if (rotation.covers(subject::kServiceAccount)) std::swap(keys.service_account_key, keys.other_service_account_key);
  if (rotation.covers(subject::kEncryption)) std::swap(keys.encryption.at(0), keys.encryption.at(1));
  if (rotation.covers(subject::kCertificates)) ++keys.certificate_serial;
}

void retire(ClusterKeys& keys, const Rotation& rotation) {
  keys.other_authorities.clear();
  keys.other_service_account_key = {};
  for (auto& [name, pair] : keys.authorities) pair.bridge.clear();
  if (rotation.covers(subject::kEncryption)) keys.encryption.resize(1);
}

}  // namespace

KeyFacts facts_of(const ClusterKeys& keys) {
  std::string ciphers;
  for (const EncryptionKey& key : keys.encryption)
    ciphers += fmt::format("{} {} {}\n", key.name, static_cast<int>(key.cipher), key.secret.reveal());
  return {keys.generation,
          keys.certificate_serial,
          keys.rotation,
          keys.encryption.empty() ? std::nullopt : std::optional(keys.encryption.front().cipher),
          stamp_of(ciphers),
          stamp_of(keys.service_account_key.reveal() + keys.other_service_account_key.reveal()),
          stamp_of(keys.service_account_key.reveal()),
          keys.backup_recipient};
}

StringMap bundles_of(const ClusterKeys& keys) {
  StringMap bundles;
  for (const auto* authorities : {&keys.authorities, &keys.other_authorities}) {
    for (const auto& [name, pair] : *authorities) bundles[name] += pair.certificate;
  }
  return bundles;
}

Strings certificates_in(const std::string& bundle) {
  Strings found;
  for (size_t at = 0; at < bundle.size();) {
    const size_t next = std::min(bundle.find("-----BEGIN", at + 1), bundle.size());
    found.push_back(bundle.substr(at, next - at));
    at = next;
  }
  return found;
}

Secret backup_keys_of(const ClusterKeys& keys) {
  return Secret(keys.backup_key.reveal() + "\n" + keys.older_backup_keys.reveal());
}

void choose_cipher(ClusterKeys& keys, Encryption cipher) {
  keys.encryption = {{"key-1", cipher, std::exchange(keys.encryption_key, {})}};
}

void begin_rotation(ClusterKeys& keys, const Rotation& rotation, const ClusterKeys& fresh) {
  keys.rotation = rotation;
  if (rotation.covers(subject::kAuthorities)) keys.other_authorities = fresh.authorities;
  if (rotation.covers(subject::kServiceAccount)) keys.other_service_account_key = fresh.service_account_key;
  if (rotation.covers(subject::kBackupKey)) {
    keys.older_backup_keys = backup_keys_of(keys);
    keys.backup_key = fresh.backup_key;
    keys.backup_recipient = fresh.backup_recipient;
  }
  if (!rotation.covers(subject::kEncryption)) return;
  // Stored data names its key, and a backup may bring back any earlier one, so no name is used twice.
  EncryptionKey key = fresh.encryption.at(0);
  key.name = "key-" + stamp_of(key.secret.reveal()).substr(0, 8);
  keys.encryption.insert(keys.encryption.begin() + 1, std::move(key));
}

void advance_rotation(ClusterKeys& keys) {
  Rotation& rotation = keys.rotation.value();
  if (rotation.phase == Phase::retiring) return keys.rotation.reset();
  const bool switches = rotation.phase == Phase::distributing;
  (switches ? switch_over : retire)(keys, rotation);
  rotation.phase = switches ? Phase::switched : Phase::retiring;
}

void keep_reading(ClusterKeys& keys, const ClusterKeys& earlier) {
  for (const EncryptionKey& key : earlier.encryption) {
    const bool known = std::ranges::count(keys.encryption, key.secret, &EncryptionKey::secret) > 0;
    if (!known && key.cipher != Encryption::none) keys.encryption.push_back(key);
  }
}

std::string describe_subjects(const Strings& subjects) {
  static const StringMap titles = {{subject::kAuthorities, "the certificate authorities"},
                                   {subject::kCertificates, "the nodes' certificates"},
                                   {subject::kEncryption, "the encryption key"},
                                   {subject::kServiceAccount, "the service-account key"},
                                   {subject::kBackupKey, "the backup key"}};
  std::string text;
  for (size_t i = 0; i < subjects.size(); ++i)
    text += (i == 0 ? "" : i + 1 == subjects.size() ? " and " : ", ") + titles.at(subjects[i]);
  return text;
}

}  // namespace slipway

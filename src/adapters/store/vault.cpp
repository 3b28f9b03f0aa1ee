#include "adapters/store/vault.h"

#include "adapters/pki/cipher.h"
#include "adapters/store/layout.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"

namespace slipway::store {
namespace {

constexpr const char* kScheme = "scrypt+aes-256-gcm";
// Above that of plain files, so that a Slipway which cannot decrypt refuses the file by name.
constexpr int kSealedFormat = 2;

std::string decode_bytes(const std::string& base64, const std::string& where) {
  try {
    return from_base64(base64);
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "{} is damaged: {}", where, error.what());
  }
}

// Empty for anything else, which is left for the reader of plain files to accept or refuse.
std::string sealed_part(const std::string& text) {
  try {
    const Json json = parse_json(text);
    return dig_number(json, "/format") == kSealedFormat ? dig_text(json, "/sealed") : "";
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

bool Vault::is_encrypted() { return objects_.has(kKeyring); }

bool Vault::is_opened_by(const StoreKey& key) {
  const auto text = objects_.read(kKeyring);
  return text && open_keyring(*text, key);
}

std::optional<Vault::Keys> Vault::open_keyring(const std::string& text, const StoreKey& key) const {
  const std::string where = objects_.where(kKeyring);
  auto fields = decode_stored<StringMap>(text, where);
  const int64_t cost = parse_integer(fields["cost"]).value_or(0);
  if (fields["scheme"] != kScheme || cost < 1 || cost > kHighestCost) {
    throw Error(ErrorKind::failed, "{} is damaged, or has a scheme that this Slipway does not know", where)
        .next("use the Slipway that wrote it, or put the file back from a copy");
  }
  const auto bytes = pki::unseal(pki::derive_key(key.text, decode_bytes(fields["salt"], where), static_cast<int>(cost)),
                                 context(kKeyring), decode_bytes(fields["keys"], where));
  if (!bytes) return std::nullopt;
  Keys keys;
  for (size_t at = 0; at < bytes->size(); at += pki::kCipherKeySize)
    keys.emplace_back(bytes->substr(at, pki::kCipherKeySize));
  return keys;
}

Vault::Keys Vault::data_keys() {
  const std::scoped_lock lock(mutex_);
  const auto text = objects_.read(kKeyring);
  if (!text) return {};
  if (!keys_.empty() && *text == keyring_) return keys_;
  const auto given = key();
  if (!given) {
    throw Error(ErrorKind::denied, "the secrets of cluster {} are encrypted, and no key is set", cluster_)
        .next("set SLIPWAY_PASSPHRASE or SLIPWAY_KEY_FILE; sudo passes them on only with --preserve-env");
  }
  auto keys = open_keyring(*text, *given);
  if (!keys) {
    throw Error(ErrorKind::denied, "{} is the wrong key for the secrets of cluster {}", given->origin, cluster_)
        .next("give the one that they were last encrypted with");
  }
  keyring_ = *text;
  return keys_ = std::move(*keys);
}

std::optional<std::string> Vault::read(const std::string& file) {
  auto text = objects_.read(file);
  const std::string base64 = text ? sealed_part(*text) : "";
  if (base64.empty()) return text;
  const std::string sealed = decode_bytes(base64, objects_.where(file));
  const Keys keys = data_keys();
  for (const Secret& key : keys) {
    if (auto plain = pki::unseal(key, context(file), sealed)) return plain;
  }
  throw Error(ErrorKind::failed, "{} cannot be decrypted: {} {}", objects_.where(file),
              keys.empty() ? "the store has lost" : "it is damaged, or does not belong with", kKeyring)
      .next("put the store's secrets back from a copy");
}

void Vault::write(const std::string& file, const std::string& content) {
  const Keys keys = data_keys();
  if (keys.empty()) return objects_.write(file, content);
  const std::string sealed = to_base64(pki::seal(keys.front(), context(file), content));
  objects_.write(file, pretty({{"format", kSealedFormat}, {"sealed", sealed}}));
}

StringMap Vault::read_all() {
  StringMap files;
  for (const std::string& file : objects_.list()) {
    if (!is_secret_file(file)) continue;
    if (auto content = read(file)) files[file] = std::move(*content);
  }
  return files;
}

void Vault::encrypt(const StoreKey& key) {
  check_strength(key);
  const StringMap files = read_all();
  const std::string salt = random_bytes(16);
  const Secret outer = pki::derive_key(key.text, salt, key.cost);
  const auto save_keyring = [&](const Keys& keys) {
    std::string bytes;
    for (const Secret& each : keys) bytes += each.reveal();
    const std::string text = encode_stored(StringMap{{"scheme", kScheme},
                                                     {"cost", std::to_string(key.cost)},
                                                     {"salt", to_base64(salt)},
                                                     {"keys", to_base64(pki::seal(outer, context(kKeyring), bytes))}});
    objects_.write(kKeyring, text);
    const std::scoped_lock lock(mutex_);
    key_ = key;
    keyring_ = text;
    keys_ = keys;
  };

  // A new data key, so that the old key and a copy of the old keyring open nothing that is written from now on.
  Keys keys = data_keys();
  keys.emplace(keys.begin(), random_bytes(pki::kCipherKeySize));
  save_keyring(keys);
  for (const auto& [file, content] : files) write(file, content);
  if (keys.size() > 1) save_keyring({keys.front()});
}

void Vault::decrypt() {
  for (const auto& [file, content] : read_all()) objects_.write(file, content);
  objects_.remove({kKeyring});
}

}  // namespace slipway::store

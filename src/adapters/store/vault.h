// A cluster's secret files, encrypted or not.
//
// Each is sealed with a random data key, and the keyring holds the data keys, sealed with the user's key. While files
// are being rewritten it holds the old data keys too, so at every moment one key of the user's opens everything.
#pragma once

#include <mutex>

#include "adapters/store/objects.h"
#include "adapters/store/store_key.h"

namespace slipway::store {

class Vault {
 public:
  Vault(Objects& objects, std::string cluster) : objects_(objects), cluster_(std::move(cluster)) {}

  // The one given here, or else the environment's.
  std::optional<StoreKey> key() const { return key_ ? key_ : key_from_environment(); }
  void use_key(StoreKey key) { key_ = std::move(key); }

  bool is_encrypted();
  bool is_opened_by(const StoreKey& key);
  // Throws if the files are encrypted and the key is missing or wrong. So does everything below.
  void check_key() { data_keys(); }

  std::optional<std::string> read(const std::string& file);
  void write(const std::string& file, const std::string& content);

  // Each can be interrupted anywhere, and is finished by calling it again. The first also changes the key.
  void encrypt(const StoreKey& key);
  void decrypt();

 private:
  using Keys = std::vector<Secret>;  // the first is the one to write with

  // None if the files are not encrypted.
  Keys data_keys();
  std::optional<Keys> open_keyring(const std::string& text, const StoreKey& key) const;
  StringMap read_all();
  std::string context(const std::string& file) const { return "slipway/" + cluster_ + "/" + file; }

  Objects& objects_;
  const std::string cluster_;
  std::optional<StoreKey> key_;
  std::mutex mutex_;
  // The keyring as last opened, since opening it is slow on purpose.
  std::string keyring_;
  Keys keys_;
};

}  // namespace slipway::store

#include "adapters/pki/stored_secret.h"

#include <openssl/evp.h>
#include <sodium.h>

#include "adapters/pki/handles.h"
#include "base/encoding.h"

namespace slipway::pki {
namespace {

// Each begins with its nonce.
std::optional<std::string> open_secretbox(const std::string& key, std::string_view data) {
  if (sodium_init() < 0 || data.size() < crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES) return std::nullopt;
  const std::string_view box = data.substr(crypto_secretbox_NONCEBYTES);
  std::string plain(box.size() - crypto_secretbox_MACBYTES, '\0');
  if (crypto_secretbox_open_easy(reinterpret_cast<unsigned char*>(plain.data()), bytes_of(box), box.size(),
                                 bytes_of(data), bytes_of(key)) != 0)
    return std::nullopt;
  return plain;
}

std::optional<std::string> open_aescbc(const std::string& key, std::string_view data) {
  constexpr size_t kBlock = 16;
  const Owned<EVP_CIPHER_CTX> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  std::string plain(data.size() + kBlock, '\0');
  auto* out = reinterpret_cast<unsigned char*>(plain.data());
  int size = 0;
  int rest = 0;
  if (data.size() <= kBlock ||
      EVP_DecryptInit_ex(cipher.get(), EVP_aes_256_cbc(), nullptr, bytes_of(key), bytes_of(data)) != 1 ||
      EVP_DecryptUpdate(cipher.get(), out, &size, bytes_of(data.substr(kBlock)),
                        static_cast<int>(data.size() - kBlock)) != 1 ||
      EVP_DecryptFinal_ex(cipher.get(), out + size, &rest) != 1)
    return std::nullopt;
  return plain.substr(0, size + rest);
}

}  // namespace

std::string decrypt_stored_secret(const std::vector<EncryptionKey>& keys, const std::string& stored) {
  if (!stored.starts_with("k8s:enc:")) return stored;
  for (const EncryptionKey& key : keys) {
    const std::string prefix = fmt::format("k8s:enc:{}:v1:{}:", cipher_name(key.cipher), key.name);
    const std::string bytes = from_base64(key.secret.reveal());
    if (!stored.starts_with(prefix) || bytes.size() != crypto_secretbox_KEYBYTES) continue;
    const auto open = key.cipher == Encryption::secretbox ? open_secretbox : open_aescbc;
    if (auto plain = open(bytes, std::string_view(stored).substr(prefix.size()))) return std::move(*plain);
  }
  throw Error(ErrorKind::invalid, "none of its encryption keys opens its Secrets");
}

}  // namespace slipway::pki

#include "adapters/pki/cipher.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "adapters/pki/handles.h"
#include "base/encoding.h"

namespace slipway::pki {
namespace {

constexpr int kNonceSize = 12;
constexpr int kTagSize = 16;

unsigned char* writable(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* readable(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

// Leaves the tag to be taken or checked.
Owned<EVP_CIPHER_CTX> run_cipher(bool encrypt, const Secret& key, std::string_view nonce, std::string_view context,
                                 std::string& text) {
  Owned<EVP_CIPHER_CTX> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int size = 0;
  require(
      key.reveal().size() == kCipherKeySize &&
          EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, readable(key.reveal()), readable(nonce),
                            encrypt ? 1 : 0) == 1 &&
          EVP_CipherUpdate(cipher.get(), nullptr, &size, readable(context), static_cast<int>(context.size())) == 1 &&
          EVP_CipherUpdate(cipher.get(), writable(text), &size, readable(text), static_cast<int>(text.size())) == 1,
      "run AES-GCM");
  return cipher;
}

bool finish(const Owned<EVP_CIPHER_CTX>& cipher) {
  std::string nothing(kTagSize, '\0');
  int size = 0;
  return EVP_CipherFinal_ex(cipher.get(), writable(nothing), &size) == 1;
}

}  // namespace

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string digest(32, '\0');
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), readable(message), message.size(),
               writable(digest), nullptr) != nullptr,
          "compute an HMAC");
  return digest;
}

Secret derive_key(const Secret& passphrase, std::string_view salt, int cost) {
  const uint64_t blocks = uint64_t{1} << cost;
  std::string key(kCipherKeySize, '\0');
  require(EVP_PBE_scrypt(passphrase.reveal().data(), passphrase.reveal().size(), readable(salt), salt.size(), blocks, 8,
                         1, (blocks + 64) * 1024, writable(key), key.size()) == 1,
          fmt::format("derive a key, which takes {} MiB of memory", blocks / 1024));
  return Secret(std::move(key));
}

std::string seal(const Secret& key, std::string_view context, std::string_view plain) {
  const std::string nonce = random_bytes(kNonceSize);
  std::string text(plain);
  std::string tag(kTagSize, '\0');
  const auto cipher = run_cipher(true, key, nonce, context, text);
  require(finish(cipher) && EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()) == 1,
          "encrypt");
  return nonce + text + tag;
}

std::optional<std::string> unseal(const Secret& key, std::string_view context, std::string_view sealed) {
  if (sealed.size() < kNonceSize + kTagSize) return std::nullopt;
  std::string text(sealed.substr(kNonceSize, sealed.size() - kNonceSize - kTagSize));
  std::string tag(sealed.substr(sealed.size() - kTagSize));
  const auto cipher = run_cipher(false, key, sealed.substr(0, kNonceSize), context, text);
  if (EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) != 1 || !finish(cipher))
    return std::nullopt;
  return text;
}

}  // namespace slipway::pki

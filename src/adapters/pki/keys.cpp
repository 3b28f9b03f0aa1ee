#include "adapters/pki/keys.h"

#include <openssl/ec.h>

#include "adapters/pki/handles.h"
#include "base/encoding.h"

namespace slipway::pki {

Secret new_key() {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  require(key != nullptr, "make a key");
  // The "EC PRIVATE KEY" form: the apiserver finds a service-account key's public half in no other.
  return Secret(to_pem([&](BIO* bio) {
    return PEM_write_bio_PrivateKey_traditional(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  }));
}

Secret as_pkcs8(const Secret& key) {
  return Secret(to_pem([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, read_private_key(key).get(), nullptr, nullptr, 0, nullptr, nullptr);
  }));
}

std::string public_key(const Secret& key) {
  return to_pem([&](BIO* bio) { return PEM_write_bio_PUBKEY(bio, read_private_key(key).get()); });
}

std::string sign(const Secret& key, std::string_view message) {
  const auto signer = read_private_key(key);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  size_t size = EVP_PKEY_get_size(signer.get());
  std::string signature(size, '\0');
  require(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, signer.get()) == 1 &&
              EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                             bytes_of(message), message.size()) == 1,
          "sign");
  return to_base64(signature.substr(0, size));
}

bool verify(const std::string& public_key, std::string_view message, const std::string& signature) {
  const auto key = read_public_key(public_key);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const std::string bytes = from_base64(signature);
  return EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(bytes), bytes.size(), bytes_of(message), message.size()) == 1;
}

}  // namespace slipway::pki

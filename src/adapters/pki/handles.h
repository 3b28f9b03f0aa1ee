// OpenSSL objects, owned, and their PEM forms. For this folder only.
#pragma once

#include <openssl/pem.h>

#include <memory>
#include <string>

#include "base/error.h"
#include "base/secret.h"

namespace slipway::pki {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

inline void require(bool worked, std::string_view action) {
  if (!worked) throw Error(ErrorKind::failed, "cannot {}", action);
}

template <typename T>
Owned<T> from_pem(const std::string& text, T* (*read)(BIO*, T**, pem_password_cb*, void*), void (*free)(T*),
                  std::string_view what) {
  const Owned<BIO> bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all);
  // Without a callback, OpenSSL would ask the terminal for the password of an encrypted block.
  Owned<T> value(read(
                     bio.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr),
                 free);
  if (!value) throw Error(ErrorKind::invalid, "not a {} in PEM form", what);
  return value;
}

inline Owned<EVP_PKEY> read_private_key(const Secret& pem) {
  return from_pem(pem.reveal(), PEM_read_bio_PrivateKey, EVP_PKEY_free, "private key");
}
inline Owned<EVP_PKEY> read_public_key(const std::string& pem) {
  return from_pem(pem, PEM_read_bio_PUBKEY, EVP_PKEY_free, "public key");
}
inline Owned<X509> read_certificate(const std::string& pem) {
  return from_pem(pem, PEM_read_bio_X509, X509_free, "certificate");
}

// What `write` puts into the BIO that it is given.
template <typename Write>
std::string to_pem(Write write) {
  const Owned<BIO> bio(BIO_new(BIO_s_mem()), BIO_free_all);
  require(write(bio.get()) == 1, "write PEM");
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<size_t>(size)};
}

}  // namespace slipway::pki

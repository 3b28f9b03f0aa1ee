// Ed25519 and RSA keys in OpenSSH's formats, as far as encryption to them needs. SSH's other kinds can only sign.
#pragma once

#include <optional>

#include "base/secret.h"

namespace slipway::pki {

struct SshPublicKey {
  std::string wire;   // as SSH encodes it
  std::string point;  // on Curve25519; empty for RSA

  // From a line of authorized_keys. Nothing for a key that cannot be encrypted to.
  static std::optional<SshPublicKey> parse(const std::string& line);
  // RSA-OAEP with SHA-256.
  std::string rsa_encrypt(std::string_view plain, const std::string& label) const;
};

struct SshPrivateKey {
  SshPublicKey public_key;
  Secret secret;  // the scalar on Curve25519, or RSA's private exponent

  // From the bytes of an openssh-key-v1 file that has no passphrase. Throws an Error of kind `invalid`.
  static SshPrivateKey parse(std::string_view bytes);
  std::optional<std::string> rsa_decrypt(std::string_view sealed, const std::string& label) const;
};

}  // namespace slipway::pki

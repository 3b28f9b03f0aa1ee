#include "adapters/pki/ssh_keys.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <sodium.h>

#include <array>

#include "adapters/pki/handles.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace slipway::pki {
namespace {

// 2048 bits, below which age refuses a key.
constexpr size_t kShortestModulus = 256;

// Reads the length-prefixed fields of RFC 4251.
class SshFields {
 public:
  explicit SshFields(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t size) {
    if (size > rest_.size()) throw Error(ErrorKind::invalid, "the SSH key is damaged or cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view next() {
    size_t size = 0;
    for (const char byte : take(4)) size = size << 8 | static_cast<unsigned char>(byte);
    return take(size);
  }

 private:
  std::string_view rest_;
};

std::optional<SshPublicKey> from_wire(std::string_view wire) {
  SshFields fields(wire);
  const std::string_view type = fields.next();
  if (type == "ssh-rsa") {
    fields.next();
    return fields.next().size() < kShortestModulus ? std::nullopt : std::optional(SshPublicKey{std::string(wire)});
  }
  if (type != "ssh-ed25519") return std::nullopt;
  const std::string_view edwards = fields.next();
  std::array<unsigned char, crypto_scalarmult_BYTES> point{};
  if (sodium_init() < 0 || edwards.size() != crypto_sign_PUBLICKEYBYTES ||
      crypto_sign_ed25519_pk_to_curve25519(point.data(), bytes_of(edwards)) != 0)
    return std::nullopt;
  return SshPublicKey{std::string(wire), {point.begin(), point.end()}};
}

// Encrypts with the public key alone, and decrypts with the private exponent.
std::optional<std::string> rsa_oaep(const std::string& wire, const Secret* exponent, std::string_view input,
                                    std::string label) {
  SshFields fields(wire);
  fields.next();
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  std::vector<Owned<BIGNUM>> numbers;
  const auto add = [&](const char* name, std::string_view bytes) {
    numbers.emplace_back(BN_bin2bn(bytes_of(bytes), static_cast<int>(bytes.size()), nullptr), BN_clear_free);
    OSSL_PARAM_BLD_push_BN(builder.get(), name, numbers.back().get());
  };
  add(OSSL_PKEY_PARAM_RSA_E, fields.next());
  add(OSSL_PKEY_PARAM_RSA_N, fields.next());
  if (exponent != nullptr) add(OSSL_PKEY_PARAM_RSA_D, exponent->reveal());
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* made = nullptr;
  require(EVP_PKEY_fromdata_init(maker.get()) == 1 &&
              EVP_PKEY_fromdata(maker.get(), &made, EVP_PKEY_KEYPAIR, parameters.get()) == 1,
          "read an RSA key");
  const Owned<EVP_PKEY> key(made, EVP_PKEY_free);

  std::string padding = OSSL_PKEY_RSA_PAD_MODE_OAEP;
  std::string digest = "SHA256";
  const std::array settings = {
      OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, padding.data(), 0),
      OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, label.data(), label.size()),
      OSSL_PARAM_construct_end()};
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key.get(), nullptr), EVP_PKEY_CTX_free);
  const auto begin = exponent != nullptr ? EVP_PKEY_decrypt_init_ex : EVP_PKEY_encrypt_init_ex;
  const auto run = exponent != nullptr ? EVP_PKEY_decrypt : EVP_PKEY_encrypt;
  size_t size = EVP_PKEY_get_size(key.get());
  std::string output(size, '\0');
  if (begin(context.get(), settings.data()) != 1 ||
      run(context.get(), reinterpret_cast<unsigned char*>(output.data()), &size, bytes_of(input), input.size()) != 1)
    return std::nullopt;
  return output.substr(0, size);
}

}  // namespace

std::optional<SshPublicKey> SshPublicKey::parse(const std::string& line) {
  const Strings parts = words(line);
  try {
    return parts.size() < 2 ? std::nullopt : from_wire(from_base64(parts[1]));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string SshPublicKey::rsa_encrypt(std::string_view plain, const std::string& label) const {
  const auto sealed = rsa_oaep(wire, nullptr, plain, label);
  if (!sealed) throw Error(ErrorKind::invalid, "an RSA key among authorizedKeys cannot be encrypted to");
  return *sealed;
}

// As PROTOCOL.key in OpenSSH's source describes it.
SshPrivateKey SshPrivateKey::parse(std::string_view bytes) {
  SshFields file(bytes);
  file.take(sizeof "openssh-key-v1");
  if (file.next() != "none") throw Error(ErrorKind::invalid, "the SSH key still has its passphrase");
  file.next();   // the key derivation's name
  file.next();   // and its options
  file.take(4);  // the number of keys
  const auto public_key = from_wire(file.next());
  if (!public_key) throw Error(ErrorKind::invalid, "only an Ed25519 or RSA key of SSH's can open a backup");
  SshFields fields(file.next());
  fields.take(8);  // two check numbers
  fields.next();   // the type
  fields.next();   // the public key, or RSA's modulus
  const std::string_view second = fields.next();
  if (public_key->point.empty()) return {*public_key, Secret(std::string(fields.next()))};
  std::array<unsigned char, crypto_scalarmult_SCALARBYTES> scalar{};
  crypto_sign_ed25519_sk_to_curve25519(scalar.data(), bytes_of(SshFields(second).take(crypto_sign_SECRETKEYBYTES)));
  return {*public_key, Secret(std::string(scalar.begin(), scalar.end()))};
}

std::optional<std::string> SshPrivateKey::rsa_decrypt(std::string_view sealed, const std::string& label) const {
  return rsa_oaep(public_key.wire, &secret, sealed, label);
}

}  // namespace slipway::pki

#include "adapters/pki/certificates.h"

#include <openssl/x509v3.h>

#include <algorithm>
#include "adapters/pki/age.h"
#include "adapters/pki/handles.h"
#include "adapters/pki/keys.h"
#include "base/encoding.h"

namespace slipway::pki {
namespace {

long seconds(Duration duration) { return std::chrono::duration_cast<std::chrono::seconds>(duration).count(); }

void add_to_subject(X509* certificate, int field, const std::string& value) {
  // The string type is given outright, which passes over OpenSSL's limit of 64 characters: "system:node:" and a node's
  // name can be longer.
  require(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, V_ASN1_UTF8STRING,
                                     reinterpret_cast<const unsigned char*>(value.data()),
                                     static_cast<int>(value.size()), -1, 0) == 1,
          "set a certificate's subject");
}

Owned<X509> blank(const std::string& common_name, const Strings& groups, EVP_PKEY* key, Duration lifetime) {
  Owned<X509> certificate(X509_new(), X509_free);
  X509* raw = certificate.get();
  const std::string serial = "\1" + random_bytes(16);
  ASN1_STRING_set(X509_get_serialNumber(raw), serial.data(), static_cast<int>(serial.size()));
  X509_set_version(raw, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(raw), -seconds(kBackdating));
  X509_gmtime_adj(X509_getm_notAfter(raw), seconds(lifetime));
  for (const std::string& name : groups) add_to_subject(raw, NID_organizationName, name);
  add_to_subject(raw, NID_commonName, common_name);
  require(X509_set_pubkey(raw, key) == 1, "set a certificate's key");
  return certificate;
}

// `value` is in OpenSSL's configuration syntax, so it is only ever a constant.
void extend(X509* certificate, X509* issuer, int kind, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value), X509_EXTENSION_free);
  require(extension && X509_add_ext(certificate, extension.get(), -1) == 1, "extend a certificate");
}

void add_names(X509* certificate, const Strings& names) {
  const Owned<GENERAL_NAMES> list(GENERAL_NAMES_new(), GENERAL_NAMES_free);
  for (const std::string& name : names) {
    const int type = IpAddress::parse(name) ? GEN_IPADD : GEN_DNS;
    GENERAL_NAME* entry = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, name.c_str(), 0);
    require(entry != nullptr, "name " + name + " in a certificate");
    sk_GENERAL_NAME_push(list.get(), entry);
  }
  require(X509_add1_ext_i2d(certificate, NID_subject_alt_name, list.get(), 0, 0) == 1, "name a certificate");
}

std::string signed_pem(X509* certificate, X509* issuer, EVP_PKEY* key) {
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
  require(X509_sign(certificate, key, EVP_sha256()) > 0, "sign a certificate");
  return to_pem([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); });
}

}  // namespace

KeyPair new_authority(const std::string& name) {
  const Secret pem = new_key();
  const auto key = read_private_key(pem);
  const auto certificate = blank(name, {}, key.get(), kAuthorityLifetime);
  X509* raw = certificate.get();
  extend(raw, raw, NID_basic_constraints, "critical,CA:TRUE");
  extend(raw, raw, NID_key_usage, "critical,digitalSignature,keyCertSign,cRLSign");
  extend(raw, raw, NID_subject_key_identifier, "hash");
  return {signed_pem(raw, raw, key.get()), pem};
}

std::string issue(const KeyPair& authority, const CertificateProfile& profile, const std::string& public_key) {
  const auto issuer = read_certificate(authority.certificate);
  const auto certificate =
      blank(profile.common_name, profile.groups, read_public_key(public_key).get(), profile.lifetime);
  X509* raw = certificate.get();
  extend(raw, issuer.get(), NID_basic_constraints, "critical,CA:FALSE");
  extend(raw, issuer.get(), NID_key_usage, "critical,digitalSignature");
  const char* usage = !profile.server ? "clientAuth" : profile.client ? "serverAuth,clientAuth" : "serverAuth";
  extend(raw, issuer.get(), NID_ext_key_usage, usage);
  extend(raw, issuer.get(), NID_authority_key_identifier, "keyid");
  if (!profile.names.empty()) add_names(raw, profile.names);
  return signed_pem(raw, issuer.get(), read_private_key(authority.key).get()) + authority.bridge;
}

std::string bridge(const KeyPair& old, const KeyPair& successor) {
  const auto issuer = read_certificate(old.certificate);
  const auto certificate = read_certificate(successor.certificate);
  extend(certificate.get(), issuer.get(), NID_authority_key_identifier, "keyid");
  return signed_pem(certificate.get(), issuer.get(), read_private_key(old.key).get());
}

bool is_issued_by(const std::string& certificate, const std::string& authority) {
  return X509_check_issued(read_certificate(authority).get(), read_certificate(certificate).get()) == X509_V_OK;
}

bool is_signed_by_any(const std::string& bundle, std::string_view message, const std::string& signature) {
  return std::ranges::any_of(certificates_in(bundle),
                             [&](const std::string& one) { return verify(public_key_in(one), message, signature); });
}

KeyPair new_client(const KeyPair& authority, const std::string& user, const Strings& groups, Duration lifetime) {
  const Secret key = new_key();
  return {
      issue(authority, {.common_name = user, .groups = groups, .client = true, .lifetime = lifetime}, public_key(key)),
      key};
}

std::string key_of_request(const std::string& request) {
  const auto parsed = from_pem(request, PEM_read_bio_X509_REQ, X509_REQ_free, "certificate request");
  EVP_PKEY* key = X509_REQ_get0_pubkey(parsed.get());
  if (key == nullptr || X509_REQ_verify(parsed.get(), key) != 1)
    throw Error(ErrorKind::invalid, "the certificate request is not signed by its own key");
  if (EVP_PKEY_get_security_bits(key) < 112)
    throw Error(ErrorKind::invalid, "the certificate request's key is too short; use RSA-2048, P-256 or better");
  return to_pem([&](BIO* out) { return PEM_write_bio_PUBKEY(out, key); });
}

Duration time_left(const std::string& certificate) {
  int days = 0;
  int rest = 0;
  require(ASN1_TIME_diff(&days, &rest, nullptr, X509_get0_notAfter(read_certificate(certificate).get())) == 1,
          "read a certificate's expiry");
  return 24h * days + 1s * rest;
}

std::string public_key_in(const std::string& certificate) {
  return to_pem(
      [&](BIO* out) { return PEM_write_bio_PUBKEY(out, X509_get0_pubkey(read_certificate(certificate).get())); });
}

ClusterKeys new_cluster_keys(const std::string& cluster_name) {
  using namespace authority;
  ClusterKeys keys{{}, new_key(), Secret(to_base64(random_bytes(32)))};
  keys.backup_key = new_age_key();
  keys.backup_recipient = age_recipient(keys.backup_key);
  for (const char* name : {kKubernetes, kFrontProxy, kEtcd, kAgents, kOperators}) {
    keys.authorities[name] = new_authority(fmt::format("{} {}", cluster_name, name));
  }
  return keys;
}

}  // namespace slipway::pki

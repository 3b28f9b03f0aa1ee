#include "adapters/addons/generated.h"

#include "adapters/addons/objects.h"
#include "adapters/kube/follow.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"

namespace slipway::addons {

void Generated::use(kube::Client* client, std::optional<KeyPair> authority) {
  client_ = client;
  authority_ = std::move(authority);
  known_.clear();
}

StringMap Generated::obtain(const std::string& secret, const std::function<bool(const StringMap&)>& is_good,
                            const std::function<StringMap()>& make) {
  if (known_.contains(secret)) return known_.at(secret);
  if (client_ != nullptr) {
    StringMap held = kube::string_map(
        dig(client_->find("/api/v1/namespaces/" + layout::kNamespace + "/secrets/" + secret), "/data"));
    for (auto& [key, value] : held) value = from_base64(value);
    if (is_good(held)) {
      made_.erase(secret);
      return known_[secret] = held;
    }
  }
  if (!made_.contains(secret) || !is_good(made_.at(secret))) made_[secret] = make();
  return known_[secret] = made_.at(secret);
}

std::string Generated::password(const std::string& name, Strings& secrets) {
  return obtain(
             secrets.emplace_back("password." + name), [](const StringMap& held) { return held.contains("password"); },
             [] {
               return StringMap{{"password", to_hex(random_bytes(16))}};
             })
      .at("password");
}

// For servers only, so that it is no credential for the API. It lasts as long as its authority.
StringMap Generated::certificate(const std::string& name, Strings hosts, Strings& secrets) {
  if (!authority_) authority_ = pki::new_authority("stand-in");
  const KeyPair& authority = *authority_;
  std::ranges::sort(hosts);
  const std::string names = join(hosts, ",");
  const auto is_good = [&](const StringMap& held) {
    return held.size() == 4 && held.contains("ca") && held.at("ca") == authority.certificate &&
           held.contains("names") && held.at("names") == names;
  };
  StringMap parts = obtain(secrets.emplace_back("certificate." + name), is_good, [&] {
    const Secret key = pki::new_key();
    const CertificateProfile profile{
        .common_name = name, .server = true, .names = hosts, .lifetime = pki::time_left(authority.certificate)};
    return StringMap{{"certificate", pki::issue(authority, profile, pki::public_key(key))},
                     {"key", key.reveal()},
                     {"ca", authority.certificate},
                     {"names", names}};
  });
  if (is_good(parts)) return parts;
  throw Error(ErrorKind::invalid, "the certificate {} is asked for with two different lists of names", name)
      .next("make them agree");
}

// The authority's key is not kept, so nothing else is ever signed with it.
StringMap Generated::private_certificate(const std::string& name, Strings hosts, Strings& secrets) {
  std::ranges::sort(hosts);
  const std::string names = join(hosts, ",");
  const auto is_good = [&](const StringMap& held) {
    return held.size() == 6 && held.contains("names") && held.at("names") == names;
  };
  StringMap parts = obtain(secrets.emplace_back("private-certificate." + name), is_good, [&] {
    const KeyPair authority = pki::new_authority(name + "-ca");
    const KeyPair admin = pki::new_client(authority, name + "-admin", {}, pki::kAuthorityLifetime);
    const Secret key = pki::new_key();
    const CertificateProfile profile{
        .common_name = name, .client = true, .server = true, .names = hosts, .lifetime = pki::kAuthorityLifetime};
    return StringMap{{"certificate", pki::issue(authority, profile, pki::public_key(key))},
                     {"key", pki::as_pkcs8(key).reveal()},
                     {"ca", authority.certificate},
                     {"adminCertificate", admin.certificate},
                     {"adminKey", pki::as_pkcs8(admin.key).reveal()},
                     {"names", names}};
  });
  if (is_good(parts)) return parts;
  throw Error(ErrorKind::invalid, "the private certificate {} is asked for with two different lists of names", name)
      .next("make them agree");
}

void Generated::keep(kube::Client& client, const Strings& secrets) const {
  for (const auto& [name, parts] : made_) {
    if (!is_one_of(name, secrets)) continue;
    Json secret = {
        {"apiVersion", "v1"}, {"kind", "Secret"}, {"metadata", {{"name", name}, {"namespace", layout::kNamespace}}}};
    for (const auto& [key, value] : parts) secret["data"][key] = to_base64(value);
    client.apply(secret, kManager);
  }
}

}  // namespace slipway::addons

#include "agent/certificates.h"

#include "agent/identity.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "codec/codec.h"
#include "model/layout.h"
#include "os/files.h"
#include "pki/certificates.h"
#include "pki/keys.h"

namespace slipway::agent {
namespace {

// The first line of a certificate's file, where PEM readers allow any text.
std::string stamp(const CertificateProfile& profile) {
  return fmt::format("profile {}\n", sha256_hex(encode(profile) + os::read_file(layout::authority(profile.authority))));
}

// Whether the certificate on disk was made for this profile and has a third of its life left.
bool is_current(const CertificateProfile& profile) {
  const auto pem = os::read_file_if_present(layout::certificate(profile.name));
  try {
    return pem && pem->starts_with(stamp(profile)) && pki::time_left(*pem) > profile.lifetime / 3;
  } catch (const Error&) {
    return false;
  }
}

protocol::CertificateRequest signed_request(const NodeConfig& config, std::string challenge, const StringMap& keys) {
  protocol::CertificateRequest request{config.node.name, std::move(challenge), keys};
  request.signature = pki::sign(node_key(), request.signed_text(config.cluster_id));
  return request;
}

StringMap ask_controllers(const NodeConfig& config, const std::vector<Endpoint>& controllers, const StringMap& keys,
                          const std::stop_token& stop) {
  std::string problem;
  for (const Endpoint& controller : controllers) {
    try {
      http::Client client(
          http::server_at({controller.address, kAgentPort}, {os::read_file(layout::authority(authority::kAgents))}));
      auto reply = decode<StringMap>(protocol::call(client, protocol::kChallenge, {3s, stop}));
      const std::string request = encode(signed_request(config, reply["challenge"], keys));
      return decode<StringMap>(protocol::call(client, protocol::kCertificates, {20s, stop}, request));
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  throw Error(ErrorKind::unavailable, "no controller issued them: {}", problem);
}

bool renew(const NodeConfig& config, const Issuers& issuers, const std::stop_token& stop) {
  const Issuer* own = issuers.own;
  std::map<std::string, Secret> keys;
  StringMap public_keys;
  for (const CertificateProfile& profile : config.certificates) {
    if (is_current(profile)) continue;
    keys[profile.name] = profile.name == "agent" ? node_key() : pki::new_key();
    public_keys[profile.name] = pki::public_key(keys[profile.name]);
  }
  if (keys.empty()) return false;
  const StringMap issued = own != nullptr
                               ? own->issue(signed_request(config, own->challenge(), public_keys))
                               : ask_controllers(config, issuers.balancer.backends("api"), public_keys, stop);
  for (const CertificateProfile& profile : config.certificates) {
    if (!keys.contains(profile.name)) continue;
    os::write_file(layout::certificate(profile.name),
                   stamp(profile) + issued.at(profile.name) + keys[profile.name].reveal(), 0600);
  }
  log("got {}", count_of(keys.size(), "certificate"));
  return true;
}

}  // namespace

void keep_certificates(Chore& chore, const NodeConfig& config, const Issuers& issuers,
                       const std::function<void()>& issued) {
  // The wall clock is read again each time, because a laptop's jumps when it wakes.
  do {
    if (renew(config, issuers, chore.stop())) issued();
    chore.succeeded();
  } while (sleep_for(1min, chore.stop()));
}

}  // namespace slipway::agent

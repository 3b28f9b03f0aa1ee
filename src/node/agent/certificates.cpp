#include "node/agent/certificates.h"

#include <algorithm>
#include "adapters/os/files.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/identity.h"

namespace slipway::agent {
namespace {

// A Kubernetes client goes on with the certificate that its connection began with, and looks for a new one only every
// five minutes.
constexpr Duration kTimeToReread = 6min;
const std::string kMark = "restart ";

Strings trusted_for(const CertificateProfile& profile) {
  return certificates_in(os::read_file(layout::authority(profile.authority)));
}

// The first line of a certificate's file, where PEM readers allow any text.
std::string stamp(const NodeConfig& config, const CertificateProfile& profile) {
  const std::string serial = config.certificate_serial == 0 ? "" : std::to_string(config.certificate_serial);
  return fmt::format("profile {}\n", sha256_hex(encode(profile) + trusted_for(profile).at(0) + serial));
}

// Nothing if it is missing or damaged.
std::optional<Duration> time_left(const CertificateProfile& profile) {
  try {
    return pki::time_left(os::read_file(layout::certificate(profile.name)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// An apiserver is never restarted for a certificate. Its connection to a kubelet lasts at most until that kubelet's own
// restart, and the certificate that it began with must outlast that.
Duration margin(const NodeConfig& config, const CertificateProfile& profile) {
  const bool is_short = profile.lifetime / 3 < kTimeToReread;
  if (is_short && profile.name == "kube-apiserver-kubelet-client") return profile.lifetime * 9 / 10;
  // From a third to a half, so that nodes that were made together do not renew together. Nor do a node's components
  // restart together, which can starve its apiserver until it fails a health check.
  const int share = std::stoi(sha256_hex(config.node.name + (is_short ? profile.name : "")).substr(0, 2), nullptr, 16);
  return profile.lifetime / 3 + profile.lifetime / 6 / 256 * share;
}

void save(const NodeConfig& config, const CertificateProfile& profile, const std::string& pem) {
  const auto left = time_left(profile);
  const bool is_late = left && *left < kTimeToReread;
  const std::string mark = is_late ? to_hex(random_bytes(8)) : restart_mark(profile.name);
  os::write_file(layout::certificate(profile.name),
                 stamp(config, profile) + (mark.empty() ? "" : kMark + mark + "\n") + pem, 0600);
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

// The key comes last, so it is what a truncated file loses first.
bool has_its_key(const CertificateProfile& profile) {
  try {
    const std::string pem = os::read_file(layout::certificate(profile.name));
    return pki::public_key(Secret(pem)) == pki::public_key_in(pem);
  } catch (const Error&) {
    return false;
  }
}

bool renew(const NodeConfig& config, const Issuers& issuers, const std::stop_token& stop) {
  const Issuer* own = issuers.own;
  std::map<std::string, Secret> keys;
  StringMap public_keys;
  for (const CertificateProfile& profile : config.certificates) {
    if (is_as_asked(config, profile) && time_left(profile) > margin(config, profile) && has_its_key(profile)) continue;
    keys[profile.name] = profile.name == "agent" ? node_key() : pki::new_key();
    public_keys[profile.name] = pki::public_key(keys[profile.name]);
  }
  if (keys.empty()) return false;
  const StringMap issued = own != nullptr
                               ? own->issue(signed_request(config, own->challenge(), public_keys))
                               : ask_controllers(config, issuers.balancer.backends("api"), public_keys, stop);
  for (const CertificateProfile& profile : config.certificates) {
    if (keys.contains(profile.name)) save(config, profile, issued.at(profile.name) + keys[profile.name].reveal());
  }
  log("got {}", count_of(keys.size(), "certificate"));
  return true;
}

// Returns early when a certificate's file is removed or changes its size, and returns false on a stop.
bool sleep_unless_changed(const NodeConfig& config, Duration pause, const std::stop_token& stop) {
  const auto sizes = [&] {
    std::vector<off_t> all;
    for (const CertificateProfile& profile : config.certificates)
      all.push_back(os::size_of(layout::certificate(profile.name)));
    return all;
  };
  const std::vector<off_t> before = sizes();
  const Deadline deadline(pause, stop);
  while (!deadline.passed() && sizes() == before) sleep_for(std::clamp<Duration>(deadline.remaining(), 1ms, 5s), stop);
  return !stop.stop_requested();
}

}  // namespace

bool is_as_asked(const NodeConfig& config, const CertificateProfile& profile) {
  const auto pem = os::read_file_if_present(layout::certificate(profile.name));
  if (!pem || !pem->starts_with(stamp(config, profile))) return false;
  // A controller in another phase of a rotation may have issued it.
  const Strings trusted = trusted_for(profile);
  try {
    return trusted.size() < 2 || pki::is_issued_by(*pem, trusted.front());
  } catch (const Error&) {
    return false;
  }
}

std::string restart_mark(const std::string& certificate) {
  const Strings lines = split(os::read_range(layout::certificate(certificate), 0, 128), '\n');
  return lines.size() > 1 && lines[1].starts_with(kMark) ? lines[1].substr(kMark.size()) : "";
}

void keep_certificates(BackgroundTask& task, const NodeConfig& config, const Issuers& issuers,
                       const std::function<void(bool changed)>& in_order) {
  const auto is_right = [&](const CertificateProfile& profile) { return is_as_asked(config, profile); };
  // The wall clock is read again each time, because a laptop's jumps when it wakes.
  for (Duration pause{}; sleep_unless_changed(config, pause, task.stop());) {
    const bool changed = renew(config, issuers, task.stop());
    const bool all_right = !changed || std::ranges::all_of(config.certificates, is_right);
    if (all_right) in_order(changed);
    task.succeeded();
    pause = all_right ? std::min<Duration>(1min, config.certificates.front().lifetime / 30) : 3s;
  }
}

}  // namespace slipway::agent

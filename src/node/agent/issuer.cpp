#include "node/agent/issuer.h"

#include <algorithm>

#include "adapters/os/files.h"
#include "adapters/pki/certificates.h"
#include "adapters/pki/keys.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "core/render/certificates.h"

namespace slipway::agent {
namespace {

int64_t now() { return since({}).count(); }

}  // namespace

Issuer::Issuer(std::string cluster_id, ControllerConfig config, Authorities authorities, Joined joined)
    : cluster_id_(std::move(cluster_id)),
      config_(std::move(config)),
      authorities_(std::move(authorities)),
      joined_(std::move(joined)),
      salt_(random_bytes(32)) {}

std::string Issuer::challenge_at(int64_t time) const {
  return fmt::format("{}.{}", time, sha256_hex(fmt::format("{}{:020}", salt_.reveal(), time)));
}

std::string Issuer::challenge() const { return challenge_at(now()); }

StringMap Issuer::issue(const protocol::CertificateRequest& request) const {
  const int64_t made = parse_integer(split(request.challenge, '.').front()).value_or(0);
  if (request.challenge != challenge_at(made) || Duration(now() - made) > 1min) {
    throw Error(ErrorKind::denied, "the challenge has expired, or was not made here");
  }
  std::optional<RosterEntry> node;
  const auto has_signed = [&] {
    return node && pki::verify(node->public_key, request.signed_text(cluster_id_), request.signature);
  };
  if (const auto known = std::ranges::find(config_.roster, request.node, &RosterEntry::name);
      known != config_.roster.end())
    node = *known;
  if (!has_signed() && joined_) node = joined_(request.node);
  if (!has_signed()) throw Error(ErrorKind::denied, "the request is not signed by a key in the roster");
  if (is_one_of(node->id, config_.tombstones))
    throw Error(ErrorKind::denied, "{} was removed from the cluster", node->name);
  const std::vector<CertificateProfile> allowed = render::certificates(config_.issuing, *node);
  StringMap issued;
  for (const auto& [name, public_key] : request.public_keys) {
    const auto profile = std::ranges::find(allowed, name, &CertificateProfile::name);
    if (profile == allowed.end()) throw Error(ErrorKind::denied, "{} may not hold a {} certificate", node->name, name);
    issued[name] = pki::issue(authorities_(profile->authority), *profile, public_key);
  }
  return issued;
}

KeyPair stored_authority(const std::string& name) {
  const std::string pair = os::read_file(layout::authority_key(name));
  return {certificates_in(pair).front(), Secret(pair),
          os::read_file_if_present(layout::authority_bridge(name)).value_or("")};
}

}  // namespace slipway::agent

#include "node/agent/join_desk.h"

#include "adapters/pki/certificates.h"
#include "adapters/roster/tokens.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/certificates.h"
#include "node/agent/staging.h"

namespace slipway::agent {
namespace {

kube::Client api_of(const NodeConfig& config) { return kube::node_client(config.api_proxy_port, "steward", {}); }
std::string agents_authority() { return os::read_file(layout::authority(authority::kAgents)); }

}  // namespace

std::string join_kit(const Enrolment& own, const NodeConfig& config, const roster::Request& request) {
  kube::Client api = api_of(config);
  auto kit = decode<roster::Kit>(roster::Redemption(api, own, request).kit());
  // The token may be from before the cluster began to enforce them.
  auto cluster = decode<Cluster>(kit.cluster);
  cluster.enforces_policies = config.network.policies;
  kit.cluster = encode(cluster);
  return encode(kit);
}

os::Path join_asset(const Enrolment& own, const NodeConfig& config, const roster::Request& request) {
  const auto kit = decode<roster::Kit>(join_kit(own, config, request));
  os::Path file = staged_file(request.asset);
  if (!contains(kit.cluster, '"' + file.parent_path().filename().native() + '"'))
    throw Error(ErrorKind::denied, "the token is not for {}", request.asset);
  return file;
}

Enrolment admit(const Enrolment& own, const NodeConfig& config, const roster::Request& request) {
  kube::Client api = api_of(config);
  const KeyPair authority = stored_authority(authority::kAgents);
  roster::Redemption token(api, own, request);
  // Its addresses go into its kubelet's certificate, with which it could otherwise pass for the API.
  for (const IpAddress& address : request.machine.addresses) {
    const bool is_a_pods =
        std::ranges::any_of(config.network.cidrs, [&](const Cidr& pods) { return pods.contains(address); });
    if (is_a_pods || address.is_loopback() || address == config.dns_address ||
        is_one_of(address.str(), config.controller->issuing.api_names))
      throw Error(ErrorKind::denied, "{} is the cluster's own address, and cannot be a node's", address.str());
  }
  const RosterEntry node = token.spend(config.controller->roster, authority);
  const CertificateProfile profile = render::certificates(config.controller->issuing, node).front();
  return {own.cluster_id, node.name, own.operators_authority, pki::issue(authority, profile, node.public_key)};
}

std::vector<RosterEntry> joined_nodes(const NodeConfig& config) {
  kube::Client api = api_of(config);
  return roster::joined_nodes(api, agents_authority());
}

std::optional<RosterEntry> joined_node(const NodeConfig& config, const std::string& name) {
  kube::Client api = api_of(config);
  return roster::joined_node(api, agents_authority(), name);
}

}  // namespace slipway::agent

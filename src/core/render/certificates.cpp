#include "core/render/certificates.h"

namespace slipway::render {

IssuingPolicy issuing_policy(const Spec& spec, const Cluster& cluster) {
  Strings names = {"kubernetes", "kubernetes.default", "kubernetes.default.svc",
                   "kubernetes.default.svc." + spec.dns.domain, spec.network.api_service_address().str()};
  const IpAddress& bound = spec.discovery.haproxy.bind_address;
  if (!bound.is_unspecified() && bound != IpAddress::loopback()) names.push_back(bound.str());
  if (!spec.api.endpoint.empty()) names.push_back(endpoint_host(spec.api));
  for (const std::string& name : {cluster.site ? cluster.site->api_host : "", spec.provider.cloud.dns.name}) {
    if (!name.empty()) names.push_back(name);
  }
  for (const Cidr& shared : spec.api.virtual_ip.addresses) names.push_back(shared.address.str());
  names.insert(names.end(), spec.api.extra_sans.begin(), spec.api.extra_sans.end());
  return {names, spec.security.certificate_lifetime};
}

std::vector<CertificateProfile> certificates(const IssuingPolicy& policy, const RosterEntry& node) {
  using namespace authority;
  std::vector<CertificateProfile> profiles;
  const auto client = [&](const char* name, const char* issuer, const std::string& user, const Strings& groups = {}) {
    profiles.push_back({name, issuer, user, groups, true, false, {}, policy.lifetime});
  };
  const auto server = [&](const char* name, const char* issuer, const std::vector<Strings>& name_lists) {
    profiles.push_back({name, issuer, node.name, {}, false, true, {}, policy.lifetime});
    for (const Strings& names : name_lists) {
      profiles.back().names.insert(profiles.back().names.end(), names.begin(), names.end());
    }
  };
  Strings own = as_strings(node.addresses);
  own.push_back(node.name);
  const Strings loopback = {"localhost", "127.0.0.1", "::1"};

  server("agent", kAgents, {own});
  client("agent-client", kKubernetes, "slipway:agent:" + node.name, {"slipway:agents"});
  server("kubelet-server", kKubernetes, {own});
  client("kubelet", kKubernetes, "system:node:" + node.name, {"system:nodes", identity_group(node.id)});
  client("kube-proxy", kKubernetes, "system:kube-proxy");
  if (node.role != Role::controller) return profiles;

  // etcd dials itself with its serving certificate to run its JSON gateway, and dials its peers with its peer one.
  server("etcd-server", kEtcd, {own, loopback});
  profiles.back().client = true;
  server("etcd-peer", kEtcd, {own});
  profiles.back().client = true;
  client("agent-etcd-client", kEtcd, "slipway:agent:" + node.name);
  server("kube-apiserver", kKubernetes, {own, loopback, policy.api_names});
  client("kube-apiserver-etcd-client", kEtcd, "kube-apiserver-etcd-client");
  client("kube-apiserver-kubelet-client", kKubernetes, "kube-apiserver-kubelet-client");
  client("front-proxy-client", kFrontProxy, "front-proxy-client");
  server("kube-controller-manager-server", kKubernetes, {own, loopback});
  client("kube-controller-manager", kKubernetes, "system:kube-controller-manager");
  server("kube-scheduler-server", kKubernetes, {own, loopback});
  client("kube-scheduler", kKubernetes, "system:kube-scheduler");
  client("steward", kKubernetes, "slipway:steward:" + node.name, {"slipway:stewards", identity_group(node.id)});
  return profiles;
}

}  // namespace slipway::render

#include <algorithm>

#include "core/spec/binding.h"
#include "core/spec/checks.h"
#include "core/spec/owned_flags.h"

namespace slipway::spec {
namespace {

constexpr OwnedFlag kOwnedFlags[] = {
    {"apiServer", "secure-port", "spec.api.port"},
    {"apiServer", "etcd-servers", "spec.discovery.etcdPort"},
    {"apiServer", "service-cluster-ip-range", "spec.network.serviceCIDRs"},
    {"apiServer", "advertise-address", "", "it is the node's address"},
    {"apiServer", "oidc-*", "spec.security.oidc"},
    {"apiServer", "anonymous-auth", "", "anonymous requests reach only the health paths, which HAProxy checks"},
    {"apiServer", "encryption-provider-config", "spec.security.encryption"},
    {"apiServer", "audit-policy-file", "spec.security.audit.policyFile"},
    {"controllerManager", "secure-port", "spec.controllerManager.port"},
    {"controllerManager", "cluster-cidr", "spec.network.podCIDRs"},
    {"controllerManager", "service-cluster-ip-range", "spec.network.serviceCIDRs"},
    {"controllerManager", "kubeconfig", "", "each component has an identity of its own"},
    {"scheduler", "secure-port", "spec.scheduler.port"},
    {"scheduler", "config", "spec.scheduler.config"},
    {"kubelet", "config", "spec.kubelet.config"},
    {"kubelet", "kubeconfig", "", "each node has an identity of its own"},
    {"kubelet", "hostname-override", "spec.nodeGroups[].name"},
    {"kubelet", "port", "spec.kubelet.port"},
    {"kubelet", "config-dir", "spec.kubelet.config"},
    {"kubeProxy", "hostname-override", "spec.nodeGroups[].name"},
    {"kubeProxy", "config", "spec.kubeProxy.config"},
    {"etcd", "name", "spec.nodeGroups[].name"},
    {"etcd", "data-dir", "", "the agent keeps the member's data"},
    {"etcd", "initial-cluster*", "", "membership follows spec.nodeGroups"},
    {"etcd", "listen-client-urls", "spec.etcd.clientPort"},
    {"etcd", "advertise-client-urls", "spec.etcd.clientPort"},
    {"etcd", "listen-peer-urls", "spec.etcd.peerPort"},
    {"etcd", "initial-advertise-peer-urls", "spec.etcd.peerPort"},
    {"etcd", "force-new-cluster", "", "it would drop the other members at every start"},
};

bool matches(std::string_view pattern, std::string name) {
  // Kubernetes' components take either separator.
  std::ranges::replace(name, '_', '-');
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
}

void check_section(const Review& review, std::string_view section, const ExtraArgs& flags,
                   const std::string& parent = "spec") {
  for (const auto& [name, values] : flags) {
    for (const OwnedFlag& owned : kOwnedFlags) {
      if (owned.section != section || !matches(owned.name, name)) continue;
      const std::string path = child_path(fmt::format("{}.{}.extraArgs", parent, section), name);
      review.findings.add(review.at(path), "{}: Slipway owns this flag; {}", path,
                          owned.instead.empty() ? fmt::format("remove it, since {}", owned.reason)
                                                : fmt::format("use {} instead", owned.instead));
    }
  }
}

void check_pulling(const Review& review) {
  const auto plugins = review.spec.api_server.extra_args.find("enable-admission-plugins");
  if (plugins == review.spec.api_server.extra_args.end() || !review.spec.assets.image_repository.empty() ||
      !contains(join(plugins->second, ","), "AlwaysPullImages"))
    return;
  const std::string path = child_path("spec.apiServer.extraArgs", plugins->first);
  review.findings.add(review.at(path),
                      "{}: AlwaysPullImages would stop CoreDNS, whose image no registry has; remove it, or set "
                      "spec.assets.imageRepository",
                      path);
}

}  // namespace

std::span<const OwnedFlag> owned_flags() { return kOwnedFlags; }

void check_flags(const Review& review) {
  const Spec& spec = review.spec;
  check_pulling(review);
  check_section(review, "apiServer", spec.api_server.extra_args);
  check_section(review, "controllerManager", spec.controller_manager.extra_args);
  check_section(review, "scheduler", spec.scheduler.extra_args);
  check_section(review, "kubelet", spec.kubelet.extra_args);
  check_section(review, "kubeProxy", spec.kube_proxy.extra_args);
  check_section(review, "etcd", spec.etcd.extra_args);
  for (size_t i = 0; i < spec.node_groups.size(); ++i) {
    check_section(review, "kubelet", spec.node_groups[i].kubelet.extra_args, item_path("spec.nodeGroups", i));
  }
}

}  // namespace slipway::spec

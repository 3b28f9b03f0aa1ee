#include "core/model/spec.h"

#include <algorithm>

#include "base/error.h"
#include "core/model/addons.h"

namespace slipway {

std::vector<WantedNode> wanted_nodes(const Spec& spec) {
  std::vector<WantedNode> nodes;
  for (const NodeGroup& group : spec.node_groups) {
    if (group.hosts) {
      for (const Host& host : *group.hosts) nodes.push_back({host.name, &group});
      continue;
    }
    for (const int number : numbers_of(spec, group)) nodes.push_back({node_name(group, number), &group});
  }
  return nodes;
}

const NodeGroup& group_named(const Spec& spec, std::string_view name) {
  const auto group = std::ranges::find(spec.node_groups, name, &NodeGroup::name);
  if (group == spec.node_groups.end()) throw Error(ErrorKind::invalid, "the spec has no node group \"{}\"", name);
  return *group;
}

const NodeGroup* group_of(const Spec& spec, std::string_view node) {
  const auto found = std::ranges::find_if(spec.node_groups, [&](const NodeGroup& group) {
    return group.hosts ? std::ranges::count(*group.hosts, node, &Host::name) > 0
                       : group.name == node.substr(0, node.rfind('-'));
  });
  return found == spec.node_groups.end() ? nullptr : &*found;
}

std::map<std::string, Host> hosts_of(const Spec& spec) {
  std::map<std::string, Host> hosts = spec.headcount.hosts;
  for (const NodeGroup& group : spec.node_groups) {
    for (const Host& host : group.hosts.value_or(std::vector<Host>{})) hosts[host.name] = host;
  }
  return hosts;
}

Strings secret_names(const Spec& spec) {
  Strings names = {spec.http_proxy.secret, spec.backup.secret};
  for (const Registry& registry : spec.registries) names.push_back(registry.secret);
  for (const AddonSpec& addon : spec.addons) {
    names.push_back(addon.chart.secret);
    for (std::string& name : secrets_in(addon.values)) names.push_back(std::move(name));
  }
  std::erase(names, "");
  return names;
}

Strings secrets_in_use(const Spec& spec) {
  static const std::map<Cloud, Strings> fixed = {
      {Cloud::openstack, {"openstack-credential-id", "openstack-credential-secret"}},
      {Cloud::hetzner, {"hetzner-token"}},
      {Cloud::scaleway, {"scaleway-access-key", "scaleway-secret-key"}}};
  Strings names = secret_names(spec);
  const CloudSpec& cloud = spec.provider.cloud;
  if (spec.in_cloud() && !cloud.addons.empty() && fixed.contains(cloud.kind))
    names.insert(names.end(), fixed.at(cloud.kind).begin(), fixed.at(cloud.kind).end());
  return names;
}

std::string trusted_authorities(const Spec& spec) {
  std::string text;
  for (const auto& file : spec.trusted_cas) text += file.value().content;
  return text;
}

std::string endpoint_host(const ApiSpec& api) {
  const std::string& text = api.endpoint;
  return text.starts_with('[') ? text.substr(1, text.find(']') - 1) : text.substr(0, text.find(':'));
}

const Strings& network_plugins() {
  static const Strings names = {"builtin", "flannel", "calico", "cilium", "amazon-vpc", "none"};
  return names;
}

const Strings& hook_points() {
  static const Strings names =
      words("beforeControlPlane afterControlPlane beforeNode afterNode beforeFinish afterFinish");
  return names;
}

std::string_view cipher_name(Encryption cipher) {
  return cipher == Encryption::secretbox ? "secretbox" : cipher == Encryption::aescbc ? "aescbc" : "none";
}

std::string provider_name(const ProviderSpec& provider) {
  if (provider.kind == ProviderKind::cloud) return provider.cloud.name();
  return std::array{"local", "ssh", "existing"}.at(static_cast<size_t>(provider.kind));
}

std::string_view role_name(Role role) { return role == Role::controller ? "controller" : "worker"; }

const Strings& overridable_assets() {
  static const Strings names = {"kube-apiserver", "kube-controller-manager",
                                "kube-scheduler", "kubelet",
                                "kube-proxy",     "kubectl",
                                "etcd",           "containerd",
                                "runc",           "cni-plugins",
                                "coredns",        "helm",
                                "opentofu"};
  return names;
}

}  // namespace slipway

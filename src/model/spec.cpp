#include "model/spec.h"

#include <algorithm>

#include "base/error.h"

namespace slipway {

std::vector<WantedNode> wanted_nodes(const Spec& spec) {
  std::vector<WantedNode> nodes;
  for (const NodeGroup& group : spec.node_groups) {
    for (int n = 1; n <= group.count; ++n) nodes.push_back({fmt::format("{}-{}", group.name, n), &group});
  }
  return nodes;
}

const NodeGroup& group_named(const Spec& spec, std::string_view name) {
  const auto group = std::ranges::find(spec.node_groups, name, &NodeGroup::name);
  if (group == spec.node_groups.end()) throw Error(ErrorKind::invalid, "the spec has no node group \"{}\"", name);
  return *group;
}

std::string_view group_of(std::string_view node) { return node.substr(0, node.rfind('-')); }

const Strings& hook_points() {
  static const Strings names =
      words("beforeControlPlane afterControlPlane beforeNode afterNode beforeFinish afterFinish");
  return names;
}

std::string_view role_name(Role role) { return role == Role::controller ? "controller" : "worker"; }

const Strings& overridable_assets() {
  static const Strings names = {"kube-apiserver", "kube-controller-manager",
                                "kube-scheduler", "kubelet",
                                "kube-proxy",     "kubectl",
                                "etcd",           "containerd",
                                "runc",           "cni-plugins",
                                "coredns"};
  return names;
}

}  // namespace slipway

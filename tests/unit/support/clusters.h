// Specs, and the records of clusters that were made from them.
#pragma once

#include "core/model/cluster.h"
#include "core/model/observed.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "core/spec/load.h"

namespace slipway {

// Three controllers and two workers, with `overlay` laid over the `spec:` field.
inline Spec spec_with(const std::string& overlay = "{}") {
  const std::string base =
      "{apiVersion: slipway/v1, kind: Cluster, metadata: {name: demo}, spec: {kubernetes: {version: 1.34.3}, "
      "nodeGroups: [{name: control, role: controller, count: 3}, {name: workers, role: worker, count: 2}]}}";
  return spec::load({{"base", "/", base}, {"overlay", "/", "spec: " + overlay}}, {});
}

inline Cluster cluster_from(const Spec& spec) {
  Cluster cluster{.id = "0123456789ab", .name = spec.name, .revision = 1, .assets = AssetSet{"packages"}};
  for (const char* name : {"kubernetes", "front-proxy", "etcd", "agents", "operators"}) {
    cluster.authorities[name] = std::string("the certificate of ") + name + "\n";
  }
  for (const std::string& name : words("kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy")) {
    cluster.assets->programs.push_back({name, spec.kubernetes.version, "digest"});
  }
  cluster.assets->programs.push_back({"etcd", spec.etcd.version.value_or(Version{3, 5, 16}), "digest"});
  cluster.assets->programs.push_back({"containerd", {1, 6, 20}, "digest"});
  for (const std::string& name : words("pause coredns probe"))
    cluster.assets->images.push_back({name, name + ":1", "digest"});
  cluster.site = Site{Endpoint{IpAddress::loopback(), 16443}};
  for (const auto& [name, group] : wanted_nodes(spec)) {
    const IpAddress address = IpAddress::parse("172.29.0.2")->plus(cluster.roster.size());
    cluster.roster.push_back({name,
                              "id",
                              group->name,
                              group->role,
                              {address},
                              "key",
                              {.shared_host = !spec.on_hosts(), .systemd = spec.on_hosts()}});
  }
  return cluster;
}

// The record of one whose first apply has finished.
inline Cluster running_cluster(const Spec& spec) {
  Cluster cluster = cluster_from(spec);
  cluster.created = true;
  cluster.history = {{.number = 1, .outcome = Outcome::applied, .assets = *cluster.assets}};
  cluster.manifests = render::flatten(render::core_manifests(spec, cluster));
  for (const RosterEntry& node : cluster.roster) {
    cluster.marks[node.name] = render::marks(spec, group_named(spec, node.group));
    if (node.role == Role::controller) cluster.etcd_members[node.name] = "member of " + node.name;
  }
  return cluster;
}

// All is healthy and runs the spec. The first controller leads etcd.
inline Observed as_recorded(const Spec& spec, const Cluster& cluster) {
  Observed observed{true, render::api_backends(spec, cluster)};
  render::Renderer renderer(spec, cluster);
  EtcdView view;
  for (const RosterEntry& node : cluster.roster) {
    NodeState state{.config = renderer.config(node), .agent_version = std::string(slipway_version())};
    for (const Component& entry : state.config->components)
      state.status.components.push_back({entry.name, entry.version, ComponentState::running});
    observed.nodes[node.name] = {.machine = Machine{node.name, node.addresses, true}, .state = state};
    if (node.role == Role::controller)
      view.members.push_back({cluster.etcd_members.at(node.name), node.name, false, view.members.empty()});
  }
  for (size_t i = 0; i < view.members.size(); ++i) observed.etcd.emplace_back(view).members[i].healthy = true;
  return observed;
}

}  // namespace slipway

#include "render/node.h"

#include <algorithm>

#include "base/json.h"
#include "model/layout.h"
#include "render/certificates.h"
#include "render/draft.h"
#include "render/template.h"

namespace slipway::render {
namespace {

// The authorities whose certificate and key a controller holds.
const Strings kOnControllers = {authority::kKubernetes, authority::kAgents, authority::kEtcd, authority::kFrontProxy};

void add_links(Draft& draft) {
  for (const Program& program : draft.cluster.assets->programs) {
    const bool plugin = is_one_of(program.name, {"bridge", "host-local", "portmap", "loopback"});
    const bool tool = is_one_of(program.name, {"containerd-shim-runc-v2", "ctr", "runc", "kubectl"}) ||
                      (draft.config.controller && is_one_of(program.name, {"etcdctl", "etcdutl"}));
    if (!plugin && !tool) continue;
    draft.config.links[(plugin ? layout::kCniBin : layout::kBin) + "/" + program.name] =
        layout::asset(program.sha256, program.name);
  }
}

void add_pod_network(Draft& draft) {
  const NetworkSpec& network = draft.spec.network;
  draft.config.network.cidrs = network.pod_cidrs;
  draft.config.network.mtu = network.mtu ? network.mtu : draft.cluster.site->mtu;
  if (network.encapsulation == Encapsulation::vxlan) draft.config.network.vxlan_port = network.vxlan_port;
  StringMap& sysctls = draft.config.sysctls;
  // Replies between two pods on one bridge must pass through conntrack, or a Service's address is not put back.
  if (of_family(network.pod_cidrs, Family::ipv4)) {
    sysctls["net/ipv4/ip_forward"] = "1";
    sysctls["net/bridge/bridge-nf-call-iptables"] = "1";
  }
  if (of_family(network.pod_cidrs, Family::ipv6)) {
    sysctls["net/ipv6/conf/all/forwarding"] = "1";
    sysctls["net/bridge/bridge-nf-call-ip6tables"] = "1";
  }
}

StringMap labels(const NodeGroup& group) {
  StringMap all = group.labels;
  all[layout::kGroupLabel] = group.name;
  all.emplace(group.role == Role::controller ? layout::kControlPlaneRole : "node-role.kubernetes.io/worker", "");
  return all;
}

}  // namespace

NodeConfig node_config(const Spec& spec, const Cluster& cluster, const RosterEntry& node) {
  Draft draft{spec,
              cluster,
              group_named(spec, node.group),
              {.cluster_id = cluster.id,
               .node = node,
               .apiserver_port = spec.api.port,
               .api_proxy_port = spec.discovery.api_port,
               .dns_address = spec.network.dns_service_address(),
               .dns_domain = spec.dns.domain,
               .images = cluster.assets->images,
               .certificates = certificates(issuing_policy(spec), node)}};
  NodeConfig& config = draft.config;
  for (const RosterEntry& controller : cluster.serving_controllers())
    config.controllers.push_back(controller.addresses.front());
  const bool is_controller = node.role == Role::controller;
  for (const std::string& name : is_controller ? kOnControllers : Strings{authority::kKubernetes, authority::kAgents}) {
    config.files.push_back({layout::authority(name), cluster.authorities.at(name)});
  }
  if (is_controller) {
    config.controller = ControllerConfig{cluster.roster, issuing_policy(spec), spec.etcd.client_port};
    add_control_plane(draft);
    add_virtual_ip(draft);
  }
  add_node_components(draft);
  add_proxy(draft);
  add_links(draft);
  add_pod_network(draft);
  add_host_settings(draft);
  return std::move(config);
}

NodeConfig Renderer::config(const RosterEntry& node) {
  if (node.role == Role::controller) return node_config(spec_, cluster_, node);
  auto model = models_.find({node.group, node.traits});
  if (model == models_.end())
    model = models_.emplace(std::pair(node.group, node.traits), node_config(spec_, cluster_, node)).first;

  NodeConfig config = model->second;
  config.node = node;
  config.certificates = certificates(policy_, node);
  for (Component& component : config.components) {
    for (std::string& word : component.argv) {
      if (word.starts_with("--hostname-override=")) word = "--hostname-override=" + node.name;
      if (word.starts_with("--node-ip=")) word = "--node-ip=" + join(as_strings(node.addresses), ",");
    }
  }
  return config;
}

std::vector<SecretFile> controller_secrets(const Spec& spec, const ClusterKeys& keys) {
  std::vector<SecretFile> files = {{service_account_key_path(), keys.service_account_key}};
  for (const std::string& name : kOnControllers) {
    files.push_back({layout::authority_key(name), keys.authorities.at(name).key});
  }
  if (spec.security.encryption != Encryption::none) {
    Json cipher;
    cipher[spec.security.encryption == Encryption::aescbc ? "aescbc" : "secretbox"]["keys"].push_back(
        {{"name", "key-1"}, {"secret", keys.encryption_key.reveal()}});
    const Json providers = Json::array({cipher, {{"identity", Json::object()}}});
    files.push_back({encryption_config_path(), Secret(config_text("encryption.yaml", {{"providers", providers}}))});
  }
  return files;
}

EtcdBootstrap etcd_bootstrap(const Spec& spec, const Cluster& cluster) {
  EtcdBootstrap bootstrap{cluster.id};
  for (const RosterEntry& node : cluster.controllers()) {
    bootstrap.peer_urls[node.name] = "https://" + Endpoint{node.addresses.front(), spec.etcd.peer_port}.str();
  }
  return bootstrap;
}

std::vector<Endpoint> api_backends(const Spec& spec, const Cluster& cluster) {
  std::vector<Endpoint> backends;
  for (const RosterEntry& node : cluster.serving_controllers())
    backends.push_back({node.addresses.front(), spec.api.port});
  return backends;
}

Marks marks(const Spec& spec, const NodeGroup& group) { return {labels(group), taints(spec, group)}; }

std::vector<Taint> taints(const Spec& spec, const NodeGroup& group) {
  std::vector<Taint> all = group.taints;
  const bool has_workers = std::ranges::any_of(spec.node_groups, [](const NodeGroup& other) {
    return other.role == Role::worker && (other.count > 0 || other.hosts);
  });
  if (group.role == Role::controller && has_workers &&
      std::ranges::count(all, layout::kControlPlaneRole, &Taint::key) == 0) {
    all.push_back({layout::kControlPlaneRole, "", "NoSchedule"});
  }
  return all;
}

}  // namespace slipway::render

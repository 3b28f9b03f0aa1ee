#include "core/render/node.h"

#include <algorithm>

#include "base/json.h"
#include "core/model/layout.h"
#include "core/render/certificates.h"
#include "core/render/draft.h"
#include "core/render/outside.h"
#include "core/render/template.h"

namespace slipway::render {
namespace {

// The authorities whose certificate and key a controller holds.
const Strings kOnControllers = {authority::kKubernetes, authority::kAgents, authority::kEtcd, authority::kFrontProxy};

constexpr const char* kUnschedulableTaint = "slipway/unschedulable";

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
  draft.config.network.builtin = network.plugin == NetworkPlugin::builtin;
  draft.config.network.policies = draft.config.network.builtin && draft.cluster.enforces_policies;
  draft.config.network.drops_metadata = draft.config.node.traits.guards_metadata && !network.allow_metadata;
  if (network.uses_vxlan()) draft.config.network.vxlan_port = network.vxlan_port;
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

BackupConfig backup_config(const Draft& draft) {
  const Spec& spec = draft.spec;
  if (!spec.backup.is_bucket()) return {spec.backup};
  const auto stamp = draft.cluster.secret_stamps.find(spec.backup.secret);
  return {spec.backup, no_proxy(spec, draft.config.node.traits), trusted_authorities(spec),
          stamp == draft.cluster.secret_stamps.end() ? "" : stamp->second};
}

Json encryption_providers(const std::vector<EncryptionKey>& keys) {
  Json providers = Json::array();
  bool reads_plain = false;
  const Json plain = {{"identity", Json::object()}};
  for (const EncryptionKey& key : keys) {
    if (key.cipher != Encryption::none) {
      providers.emplace_back()[cipher_name(key.cipher)]["keys"].push_back(
          {{"name", key.name}, {"secret", key.secret.reveal()}});
    } else if (!std::exchange(reads_plain, true)) {
      providers.push_back(plain);
    }
  }
  if (!reads_plain) providers.push_back(plain);
  return providers;
}

StringMap labels(const NodeGroup& group) {
  StringMap all = group.labels;
  all[layout::kGroupLabel] = group.name;
  all.emplace(group.role == Role::controller ? layout::kControlPlaneRole : "node-role.kubernetes.io/worker", "");
  return all;
}

// They have done their work once the config is rendered. An agent of an earlier release would drop them, and its config
// would then never be as wanted.
void forget_spent_traits(RosterEntry& node) {
  node.traits.size = {};
  node.traits.guards_metadata = false;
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
               .certificates = certificates(issuing_policy(spec, cluster), node),
               .era = cluster.era,
               .key_generation = cluster.keys.generation,
               .certificate_serial = cluster.keys.certificate_serial,
               .operators_authority = cluster.authorities.at(authority::kOperators)}};
  NodeConfig& config = draft.config;
  for (const RosterEntry& controller : cluster.serving_controllers())
    config.controllers.push_back(controller.addresses.front());
  const bool is_controller = node.role == Role::controller;
  for (const std::string& name : is_controller ? kOnControllers : Strings{authority::kKubernetes, authority::kAgents}) {
    config.files.push_back({layout::authority(name), cluster.authorities.at(name)});
  }
  if (is_controller) {
    config.controller = ControllerConfig{cluster.roster, issuing_policy(spec, cluster), spec.etcd.client_port,
                                         cluster.tombstones, backup_config(draft)};
    add_control_plane(draft);
    add_virtual_ip(draft);
  }
  add_node_components(draft);
  add_proxy(draft);
  add_links(draft);
  add_pod_network(draft);
  add_host_settings(draft);
  forget_spent_traits(config.node);
  if (is_controller) std::ranges::for_each(config.controller->roster, forget_spent_traits);
  return std::move(config);
}

NodeConfig Renderer::config(const RosterEntry& node) {
  if (node.role == Role::controller) return node_config(spec_, cluster_, node);
  std::tuple kind(node.group, node.traits, node.placement);
  if (!node.placement.provider_id.empty()) std::get<Placement>(kind).provider_id = "its own";
  auto model = models_.find(kind);
  if (model == models_.end()) model = models_.emplace(kind, node_config(spec_, cluster_, node)).first;

  NodeConfig config = model->second;
  config.node = node;
  forget_spent_traits(config.node);
  config.certificates = certificates(policy_, node);
  for (Component& component : config.components) {
    for (std::string& word : component.argv) {
      if (word.starts_with("--hostname-override=")) word = "--hostname-override=" + node.name;
      if (word == "--provider-id=" + model->second.node.placement.provider_id)
        word = "--provider-id=" + node.placement.provider_id;
      if (word.starts_with("--node-ip=")) word = "--node-ip=" + join(as_strings(node.addresses), ",");
    }
  }
  return config;
}

std::vector<SecretFile> controller_secrets(const ClusterKeys& keys) {
  std::vector<SecretFile> files = {
      {service_account_keys_path(),
       Secret(keys.service_account_key.reveal() + keys.other_service_account_key.reveal())},
      {service_account_key_path(), keys.service_account_key},
      {encryption_config_path(),
       Secret(config_text("encryption.yaml", {{"providers", encryption_providers(keys.encryption)}}))}};
  for (const std::string& name : kOnControllers) {
    const KeyPair& pair = keys.authorities.at(name);
    files.push_back({layout::authority_bridge(name), Secret(pair.bridge)});
    files.push_back({layout::authority_key(name), Secret(pair.certificate + pair.key.reveal())});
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
    return other.role == Role::worker && (other.most() > 0 || other.hosts);
  });
  const bool is_controller = group.role == Role::controller;
  const std::string key = is_controller ? layout::kControlPlaneRole : kUnschedulableTaint;
  const bool is_schedulable = group.schedulable.value_or(!is_controller || !has_workers);
  if (!is_schedulable && std::ranges::count(all, key, &Taint::key) == 0) all.push_back({key, "", "NoSchedule"});
  return all;
}

}  // namespace slipway::render

#include "core/model/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "base/json.h"

namespace slipway {

const RosterEntry* Cluster::find_node(std::string_view node) const {
  const auto found = std::ranges::find(roster, node, &RosterEntry::name);
  return found == roster.end() ? nullptr : &*found;
}

std::string_view outcome_name(Outcome outcome) {
  return std::array{"unfinished", "partial", "failed", "applied"}.at(static_cast<size_t>(outcome));
}

std::vector<RosterEntry> Cluster::serving_controllers() const {
  std::vector<RosterEntry> found = controllers();
  if (etcd_members.empty()) return found;
  std::erase_if(found, [&](const RosterEntry& node) { return !etcd_members.contains(node.name); });
  return found;
}

const Revision* Cluster::last_good(int before) const {
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const Revision& entry) {
    return entry.number < before && entry.outcome == Outcome::applied;
  });
  return found == history.rend() ? nullptr : &*found;
}

std::vector<RosterEntry> Cluster::controllers() const {
  std::vector<RosterEntry> found;
  for (const RosterEntry& node : roster) {
    if (node.role == Role::controller) found.push_back(node);
  }
  return found;
}

void note_keys(Cluster& cluster, const ClusterKeys& keys) {
  if (cluster.keys.rotation != keys.rotation) cluster.switched_at.clear();
  cluster.authorities = bundles_of(keys);
  cluster.keys = facts_of(keys);
}

std::string node_id(const std::string& public_key) { return sha256_hex(public_key).substr(0, 12); }

std::vector<WantedNode> wanted_nodes(const Spec& spec, const Cluster& cluster) {
  std::vector<WantedNode> nodes = wanted_nodes(spec);
  const std::map<std::string, Host> listed = hosts_of(spec);
  for (const RosterEntry& node : cluster.roster) {
    if (!node.joined || listed.contains(node.name)) continue;
    const auto group = std::ranges::find(spec.node_groups, node.group, &NodeGroup::name);
    if (group != spec.node_groups.end()) nodes.push_back({node.name, &*group});
  }
  return nodes;
}

void adopt(Cluster& cluster, const std::vector<RosterEntry>& joined) {
  const std::set<std::string> removed(cluster.tombstones.begin(), cluster.tombstones.end());
  for (const RosterEntry& node : joined) {
    const auto place = std::ranges::lower_bound(cluster.roster, node.name, {}, &RosterEntry::name);
    const bool known = place != cluster.roster.end() && place->name == node.name;
    if (!known && !removed.contains(node.id)) cluster.roster.insert(place, node);
  }
}

void add_loaded_images(Cluster& cluster, const std::vector<Image>& images) {
  for (const Image& image : images) {
    std::erase_if(cluster.loaded_images, [&](const Image& earlier) { return earlier.reference == image.reference; });
    cluster.loaded_images.push_back(image);
  }
}

bool ignores_policies(const Spec& spec, const Cluster& cluster) {
  if (spec.network.plugin == NetworkPlugin::builtin) return !cluster.enforces_policies;
  const auto adds_enforcer = [](const AddonSpec& addon) {
    return addon.catalog == "flannel" && dig(parse_json(addon.values.json), "/netpol/enabled") == true;
  };
  return spec.network.plugin == NetworkPlugin::flannel && std::ranges::none_of(spec.addons, adds_enforcer);
}

std::string api_url(const Spec& spec, const Cluster& cluster) {
  if (cluster.existing) return cluster.existing->api;
  const ApiSpec& api = spec.api;
  if (!api.endpoint.empty()) {
    const bool has_port = contains(api.endpoint, api.endpoint.starts_with('[') ? "]:" : ":");
    return "https://" + api.endpoint + (has_port ? "" : ":" + std::to_string(api.port));
  }
  if (spec.in_cloud()) {
    const std::string& record = spec.provider.cloud.dns.name;
    return cluster.site ? fmt::format("https://{}:{}", record.empty() ? cluster.site->api_host : record, api.port) : "";
  }
  if (cluster.site && cluster.site->api) return "https://" + cluster.site->api->str();
  if (!api.virtual_ip.addresses.empty())
    return "https://" + Endpoint{api.virtual_ip.addresses[0].address, api.port}.str();
  const std::vector<RosterEntry> controllers = cluster.serving_controllers();
  return controllers.empty() ? "" : "https://" + Endpoint{controllers[0].addresses.front(), api.port}.str();
}

}  // namespace slipway

#include "core/render/manifests.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "core/render/certificates.h"
#include "core/render/corefile.h"
#include "core/render/node.h"
#include "core/render/template.h"

namespace slipway::render {
namespace {

// CoreDNS may run on controllers. It keeps off nodes that the operator has tainted, unless that leaves it nowhere.
Json dns_tolerations(const Spec& spec) {
  Strings keys = {layout::kControlPlaneRole, "CriticalAddonsOnly"};
  const auto takes_dns = [&](const NodeGroup& group) {
    return group.count > 0 && std::ranges::all_of(taints(spec, group), [&](const Taint& taint) {
             return taint.effect == "PreferNoSchedule" || is_one_of(taint.key, keys);
           });
  };
  if (std::ranges::none_of(spec.node_groups, takes_dns)) {
    for (const NodeGroup& group : spec.node_groups) {
      if (group.role != Role::controller) continue;
      for (const Taint& taint : group.taints) keys.push_back(taint.key);
    }
  }
  Json tolerations = Json::array();
  for (const std::string& key : keys) tolerations.push_back({{"key", key}, {"operator", "Exists"}});
  // A replica on a dead node uses up the disruption budget. At the usual five minutes, it would outlast a drain.
  for (const char* key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})
    tolerations.push_back({{"key", key}, {"operator", "Exists"}, {"effect", "NoExecute"}, {"tolerationSeconds", 60}});
  return tolerations;
}

// A Corefile of the operator's own may leave out the plugin that answers a probe.
Json dns_probe(const std::string& corefile, const std::string& plugin, int port, int period, int failures) {
  Json probe = {{"periodSeconds", period}, {"timeoutSeconds", 5}, {"failureThreshold", failures}};
  if (uses_plugin(corefile, plugin)) {
    probe["httpGet"] = {{"path", "/" + plugin}, {"port", port}};
  } else {
    probe["tcpSocket"] = {{"port", 53}};
  }
  return probe;
}

Json dns_values(const Spec& spec, const Cluster& cluster) {
  const std::string text = corefile(spec, *cluster.site);
  return {{"corefile", text},
          {"corefileDigest", sha256_hex(text).substr(0, 16)},
          {"address", spec.network.dns_service_address().str()},
          {"image", cluster.assets->image("coredns").reference},
          {"tolerations", dns_tolerations(spec)},
          {"readinessProbe", dns_probe(text, "ready", 8181, 1, 5)},
          {"livenessProbe", dns_probe(text, "health", 8080, 10, 6)}};
}

}  // namespace

std::vector<Strings> core_manifests(const Spec& spec, const Cluster& cluster) {
  std::vector<Strings> waves(2);
  const auto add = [&](const std::string& name, const Json& values) {
    for (const Json& object : fill("core/" + name, values)) {
      const bool later = dig_text(object, "/metadata/namespace") == layout::kNamespace;
      waves[later ? 1 : 0].push_back(compact(object));
    }
  };
  add("access.yaml", {});
  add("addon-access.yaml", {});
  if (spec.network.plugin == NetworkPlugin::builtin) add("network-policy.yaml", {});
  add("canary.yaml", {{"name", layout::kCanary}, {"text", to_base64(layout::kCanaryText)}});
  Strings services;
  for (const DiscoveredService& service : spec.discovery.services) services.push_back(service.name);
  if (!services.empty()) add("discovery.yaml", {{"services", services}});
  Strings& dns = waves.emplace_back();
  for (const Json& object : fill("core/coredns.yaml", dns_values(spec, cluster))) dns.push_back(compact(object));
  return waves;
}

Strings flatten(const std::vector<Strings>& waves) {
  Strings all;
  for (const Strings& wave : waves) all.insert(all.end(), wave.begin(), wave.end());
  return all;
}

std::string identity_of(const std::string& manifest) {
  const Json object = parse_json(manifest);
  return join({dig_text(object, "/kind"), dig_text(object, "/metadata/namespace"), dig_text(object, "/metadata/name")},
              "/");
}

std::string controllers_manifest(const Cluster& cluster) {
  StringMap addresses;
  for (const RosterEntry& node : cluster.serving_controllers()) addresses[node.name] = node.addresses.front().str();
  if (cluster.era != 0) addresses[layout::kEraKey] = std::to_string(cluster.era);
  return compact(fill("core/controllers.yaml", {{"addresses", addresses}}).at(0));
}

Strings tombstone_manifests(const Cluster& cluster) {
  Strings groups;
  for (const std::string& id : cluster.tombstones) groups.push_back(identity_group(id));
  Strings manifests;
  for (const Json& object : fill("core/tombstones.yaml", {{"groups", compact(groups)}}))
    manifests.push_back(compact(object));
  return manifests;
}

std::string joined_manifest(const std::string& node) {
  return compact({{"apiVersion", "v1"},
                  {"kind", "ConfigMap"},
                  {"metadata", {{"name", layout::joined_record(node)}, {"namespace", layout::kNamespace}}}});
}

std::string group_manifest(const std::string& group, const StringMap& labels) {
  return compact(fill("core/group.yaml", {{"group", group}, {"labels", compact(labels)}}).at(0));
}

std::string gate_manifest(const Spec& spec, const Cluster& cluster, const std::string& node) {
  const Json values = {{"node", node},
                       {"image", cluster.assets->image("probe").reference},
                       {"service", Endpoint{spec.network.api_service_address(), 443}.str()}};
  return compact(fill("gate.yaml", values).at(0));
}

}  // namespace slipway::render

// What a node gets besides its components: its group's files, sysctls, static pods and names; a bundle's host
// programs; and on a controller, the virtual IP.
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "core/render/draft.h"

namespace slipway::render {
namespace {

// As sysctl(8) reads a name: where dots separate, a slash stands for a dot, as in a VLAN's name.
std::string sysctl_path(std::string name) {
  if (name[name.find_first_of("./")] == '/') return name;
  for (char& c : name) c = c == '.' ? '/' : c == '/' ? '.' : c;
  return name;
}

NodeFile static_pod(const FreeForm& manifest, const StringMap& images) {
  Json pod = parse_json(manifest.json);
  for (const char* list : {"initContainers", "containers"}) {
    if (!pod["spec"].contains(list)) continue;
    for (Json& container : pod["spec"][list]) {
      if (const auto found = images.find(dig_text(container, "/image")); found != images.end())
        container["image"] = found->second;
    }
  }
  const std::string space = dig_text(pod, "/metadata/namespace");
  return {fmt::format("{}/{}.{}.yaml", layout::kStaticPods, space.empty() ? "default" : space,
                      dig_text(pod, "/metadata/name")),
          to_yaml(pod)};
}

void add_names(Draft& draft) {
  NodeConfig& config = draft.config;
  for (const HostAlias& alias : draft.group.host_aliases)
    config.blocks["/etc/hosts"] += alias.address.str() + " " + join(alias.names, " ") + "\n";
  if (!draft.group.cluster_dns) return;
  if (config.node.traits.resolved) {
    config.files.push_back(
        {layout::kResolvedConfig,
         fmt::format("[Resolve]\nDNS={}\nDomains=~{}\n", config.dns_address.str(), config.dns_domain), 0644});
  } else {
    config.blocks["/etc/resolv.conf"] = fmt::format("nameserver {}\noptions timeout:2\n", config.dns_address.str());
  }
}

// They come first on the agent's PATH, and run with the bundle's loader and libraries in place of the host's.
void add_host_programs(Draft& draft) {
  const std::string folder = layout::kData + "/host-programs";
  for (const Program& file : draft.cluster.assets->host_files) {
    draft.config.links[folder + "/" + file.name] = layout::asset(file.sha256, file.name);
    if (!is_one_of(file.name, kHostPrograms)) continue;
    draft.config.files.push_back(
        {layout::kBin + "/" + file.name,
         fmt::format("#!/bin/sh\nexec {0}/{1} --library-path {0} {0}/{2} \"$@\"\n", folder, kHostLoader, file.name),
         0755});
  }
}

}  // namespace

void add_host_settings(Draft& draft) {
  const AssetSet& assets = *draft.cluster.assets;
  for (const GroupFile& file : draft.group.files) {
    draft.config.files.push_back(
        {file.path, file.content, file.mode, file.url.empty() ? "" : assets.downloads.at(file.download_key())});
  }
  for (const auto& [name, value] : draft.group.sysctls) draft.config.sysctls[sysctl_path(name)] = value;
  for (const FreeForm& pod : draft.group.static_pods) draft.config.files.push_back(static_pod(pod, assets.pod_images));
  add_names(draft);
  add_host_programs(draft);
}

void add_virtual_ip(Draft& draft) {
  const VirtualIpSpec& shared = draft.spec.api.virtual_ip;
  if (shared.addresses.empty()) return;
  std::map<Family, std::string> lines;
  for (const Cidr& address : shared.addresses) lines[address.family()] += "    " + address.str() + "\n";
  std::string text = expand(embedded("manifests/node/keepalived.conf"), {{"track", layout::kVirtualIpTrack}});
  for (const auto& [family, addresses] : lines) {
    text += "\n" + expand(embedded("manifests/node/keepalived-instance.conf"),
                          {{"family", std::string(family_name(family))},
                           {"interface", shared.interface.empty() ? draft.config.node.traits.link : shared.interface},
                           {"router", std::to_string(shared.router_id)},
                           {"addresses", addresses}});
  }
  draft.config.files.push_back({layout::config_file("keepalived.conf"), text});
  draft.config.virtual_ip = true;
}

}  // namespace slipway::render

#include "core/model/addons.h"

#include <algorithm>

#include "base/json.h"

namespace slipway {
namespace {

void collect_secrets(const Json& value, Strings& names) {
  if (!value.is_structured()) return;
  if (const auto name = value.find(reference::kSecret); name != value.end() && name->is_string())
    return names.push_back(name->get<std::string>());
  for (const Json& child : value) collect_secrets(child, names);
}

}  // namespace

std::string network_addon(const Spec& spec) {
  if (spec.network.plugin == NetworkPlugin::builtin) return "";
  const bool is_own = spec.network.plugin == NetworkPlugin::none;
  const std::string& plugin = network_plugins().at(static_cast<size_t>(spec.network.plugin));
  for (const AddonSpec& addon : spec.addons) {
    if (is_own ? addon.name == "network" : addon.catalog == plugin) return addon.name;
  }
  return is_own ? "" : plugin;
}

StringMap cluster_facts(const Spec& spec) {
  if (spec.is_existing())
    return {{"name", spec.name}, {"kubernetesVersion", spec.kubernetes.version.str()}, {"dnsDomain", spec.dns.domain}};
  const NetworkSpec& network = spec.network;
  const IpAddress& bound = spec.discovery.haproxy.bind_address;
  const Endpoint api{bound.is_unspecified() ? IpAddress::loopback() : bound, spec.discovery.api_port};
  StringMap facts = {{"name", spec.name},
                     {"kubernetesVersion", spec.kubernetes.version.str()},
                     {"podCIDR", network.pod_cidrs.front().str()},
                     {"podCIDRs", join(as_strings(network.pod_cidrs), ",")},
                     {"serviceCIDR", network.service_cidrs.front().str()},
                     {"serviceCIDRs", join(as_strings(network.service_cidrs), ",")},
                     {"dnsDomain", spec.dns.domain},
                     {"dnsAddress", network.dns_service_address().str()},
                     {"localAPI", "https://" + api.str()},
                     {"localAPIHost", api.address.str()},
                     {"localAPIPort", std::to_string(api.port)}};
  for (const auto& [name, value] : spec.provider.cloud.facts) facts[kCloudFact + name] = value;
  return facts;
}

Strings secrets_in(const FreeForm& values) {
  Strings names;
  if (contains(values.json, reference::kSecret)) collect_secrets(parse_json(values.json), names);
  return names;
}

std::map<std::string, int> depths(const std::map<std::string, Strings>& after) {
  std::map<std::string, int> found;
  for (int depth = 0;; ++depth) {
    const auto is_met = [&](const std::string& name) { return !after.contains(name) || found.contains(name); };
    std::map<std::string, int> next;
    for (const auto& [name, earlier] : after) {
      if (!found.contains(name) && std::ranges::all_of(earlier, is_met)) next[name] = depth;
    }
    if (next.empty()) return found;
    found.merge(next);
  }
}

std::map<std::string, int> depths(const std::vector<AddonSpec>& addons) {
  std::map<std::string, Strings> after;
  for (const AddonSpec& addon : addons) after[addon.name] = addon.after;
  return depths(after);
}

}  // namespace slipway

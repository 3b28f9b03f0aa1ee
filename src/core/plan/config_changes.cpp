#include "core/plan/config_changes.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/model/layout.h"
#include "core/plan/changes.h"

namespace slipway::plan {
namespace {

// Slipway's own YAML files are compared field by field. Any other may hold a password, so it goes by its digest.
void add_file(Json& values, const NodeFile& file) {
  const bool is_open = std::ranges::any_of(
      words("kubelet.yaml kube-proxy.yaml kube-scheduler.yaml admission.yaml kubelet.d/taints.conf"),
      [&](const std::string& name) { return file.path == layout::config_file(name); });
  const std::string digest = file.staged.empty() ? sha256_hex(file.content) : file.staged;
  values[file.path] = is_open ? parse_yaml(file.content).at(0) : Json("sha256 " + digest.substr(0, 8));
}

std::string component_values(const NodeConfig& config, const Strings& components) {
  Json values = Json::object();
  for (const Component& component : config.components) {
    if (!is_one_of(component.name, components)) continue;
    values[component.name] = component.argv.front();
    for (size_t i = 1; i < component.argv.size(); ++i) {
      const std::string& flag = component.argv[i];
      const size_t equals = flag.find('=');
      Json& value = values[component.name + " " + flag.substr(0, equals)];
      value = (value.is_null() ? "" : value.get<std::string>() + ", ") + flag.substr(equals + 1);
    }
    for (const NodeFile& file : config.files) {
      if (is_one_of(file.path, component.restart_on)) add_file(values, file);
    }
  }
  return compact(values);
}

std::string quiet_values(const NodeConfig& config) {
  Json values = Json::object();
  for (const NodeFile& file : config.files) add_file(values, file);
  for (const auto& [link, target] : config.links) values[link] = target;
  for (const auto& [name, value] : config.sysctls) values["sysctl " + name] = value;
  for (const Image& image : config.images) values["image " + image.name] = image.reference;
  values["controllers"] = join(as_strings(config.controllers), ", ");
  values["NetworkPolicy"] = config.network.policies ? "enforced" : "not enforced";
  values["pods' requests to a metadata service"] = config.network.drops_metadata ? "dropped" : "allowed";
  if (!config.controller) return compact(values);
  for (const RosterEntry& node : config.controller->roster)
    values["node " + node.name] = join(as_strings(node.addresses), ", ");
  return compact(values);
}

Strings described(const std::string& from, const std::string& to) {
  Strings lines;
  for (const Change& change : changes_between(from, to)) lines.push_back(change.str());
  return lines;
}

}  // namespace

Strings component_changes(const NodeConfig& from, const NodeConfig& to, const Strings& components) {
  return described(component_values(from, components), component_values(to, components));
}

Strings quiet_changes(const NodeConfig& from, const NodeConfig& to) {
  return described(quiet_values(from), quiet_values(to));
}

}  // namespace slipway::plan

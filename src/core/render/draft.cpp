#include "core/render/draft.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "core/render/template.h"

namespace slipway::render {

ComponentDraft::ComponentDraft(NodeConfig& config, const Cluster& cluster, std::string_view name)
    : config_(config), cluster_(cluster) {
  const Program& program = cluster.assets->program(name);
  component_ = {program.name, program.version.str(), {layout::asset(program.sha256, program.name)}};
}

ComponentDraft& ComponentDraft::flag(const std::string& name, const std::string& value) {
  flags_[name] = {value};
  return *this;
}

std::string ComponentDraft::certificate(const std::string& name) {
  if (!is_one_of(name, component_.certificates)) component_.certificates.push_back(name);
  return layout::certificate(name);
}

std::string ComponentDraft::authority(const std::string& name) {
  // Which of them issues matters to a client that keeps its connections. etcd's own are checked only as they open.
  Strings bundle = certificates_in(cluster_.authorities.at(name));
  if (component_.name == component::kEtcd) std::ranges::sort(bundle);
  restart_for(name, sha256_hex(join(bundle, "")).substr(0, 16));
  return layout::authority(name);
}

std::string ComponentDraft::reads(const std::string& path) {
  if (!is_one_of(path, component_.restart_on)) component_.restart_on.push_back(path);
  return path;
}

std::string ComponentDraft::file(const std::string& name, const std::string& content) {
  config_.files.push_back({layout::config_file(name), content});
  return reads(config_.files.back().path);
}

std::string ComponentDraft::kubeconfig(int port) {
  return file(component_.name + ".kubeconfig",
              config_text("kubeconfig.yaml", {{"server", "https://" + Endpoint{IpAddress::loopback(), port}.str()},
                                              {"authority", authority(authority::kKubernetes)},
                                              {"certificate", certificate(component_.name)}}));
}

void ComponentDraft::finish(const ExtraArgs& extra, std::vector<Gate> gates) {
  if (!stamps_.empty()) {
    // Whatever trusts an authority also holds a cache of the cluster's data.
    std::string text = fmt::format("era {}\n", cluster_.era);
    for (const auto& [keys, stamp] : stamps_) text += keys + " " + stamp + "\n";
    file("stamps/" + component_.name, text);
  }
  for (const auto& [name, values] : extra) flags_[name] = values;
  for (const auto& [name, values] : flags_) {
    for (const std::string& value : values) component_.argv.push_back("--" + name + "=" + value);
  }
  // Sorted, because the order in which a compiler evaluates arguments must not show in a config.
  std::ranges::sort(component_.certificates);
  std::ranges::sort(component_.restart_on);
  component_.gates = std::move(gates);
  config_.components.push_back(std::move(component_));
}

}  // namespace slipway::render

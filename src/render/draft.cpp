#include "render/draft.h"

#include "base/json.h"
#include "model/layout.h"
#include "render/template.h"

namespace slipway::render {

ComponentDraft::ComponentDraft(NodeConfig& config, const Program& program)
    : config_(config), component_{program.name, program.version.str(), {layout::asset(program.sha256, program.name)}} {}

ComponentDraft& ComponentDraft::flag(const std::string& name, const std::string& value) {
  flags_[name] = {value};
  return *this;
}

std::string ComponentDraft::certificate(const std::string& name) {
  if (!is_one_of(name, component_.certificates)) component_.certificates.push_back(name);
  return layout::certificate(name);
}

std::string ComponentDraft::authority(const std::string& name) { return reads(layout::authority(name)); }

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

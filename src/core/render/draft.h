// A NodeConfig as it is being put together, and the parts that add to it. For this folder only.
#pragma once

#include "core/model/node_config.h"

namespace slipway::render {

// A component whose flags and files are being set. Each file that a flag names is tracked as one of its inputs.
class ComponentDraft {
 public:
  ComponentDraft(NodeConfig& config, const Cluster& cluster, std::string_view name);

  ComponentDraft& flag(const std::string& name, const std::string& value);
  ComponentDraft& flag(const std::string& name, int value) { return flag(name, std::to_string(value)); }
  // Each of these returns a path to give to a flag or to a config file.
  std::string certificate(const std::string& name);
  std::string authority(const std::string& name);
  std::string reads(const std::string& path);
  std::string file(const std::string& name, const std::string& content);
  // For the component's own identity, with the API at a loopback port.
  std::string kubeconfig(int port);

  void variable(const std::string& name, const std::string& value) { component_.env[name] = value; }
  void variables_from(const std::string& secret_file) { component_.env_file = secret_file; }
  // For keys that it reads as it starts. Their files change under several components at once, so each component has a
  // file of its own with their stamps, and restarts in its turn.
  void restart_for(const std::string& keys, const std::string& stamp) { stamps_[keys] = stamp; }
  void answers_at(const std::string& url) { component_.health = url; }

  // Adds it to the node. `extra` replaces our flags of the same name.
  void finish(const ExtraArgs& extra, std::vector<Gate> gates);

 private:
  NodeConfig& config_;
  const Cluster& cluster_;
  StringMap stamps_;
  Component component_;
  ExtraArgs flags_;
};

struct Draft {
  const Spec& spec;
  const Cluster& cluster;
  const NodeGroup& group;
  NodeConfig config;

  ComponentDraft component(std::string_view name) { return {config, cluster, name}; }
  const IpAddress& address() const { return config.node.addresses.front(); }
  // Go listens on both families for either, so this only has to be one that the node has.
  IpAddress any_address() const { return IpAddress::any(address().family()); }
};

void add_control_plane(Draft& draft);
void add_node_components(Draft& draft);
void add_proxy(Draft& draft);
void add_host_settings(Draft& draft);
void add_virtual_ip(Draft& draft);
void add_identity(const Spec& spec, ComponentDraft& apiserver);

// In outside.cpp. The second returns containerd's config with what the registries add to it.
void trust_authorities(const Spec& spec, ComponentDraft& component);
std::string reach_registries(Draft& draft, ComponentDraft& containerd, const std::string& config);
void offer_credentials(const Draft& draft, ComponentDraft& kubelet);

std::string service_account_key_path();
std::string service_account_keys_path();
std::string encryption_config_path();

}  // namespace slipway::render

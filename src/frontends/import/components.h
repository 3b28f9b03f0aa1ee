// The flags and configuration of Kubernetes' components, as any tool gives them. Set the version and files first.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

// "apiServer", "controllerManager", "scheduler", "kubelet", "kubeProxy" or "etcd", of the cluster or of one group.
class Component {
 public:
  Component(Draft& draft, std::string section, const std::string& group = "");

  // Moves it to the spec's own field, or leaves it out if it is Slipway's to set or Kubernetes has dropped it.
  void flag(std::string name, const std::string& value, const Field& from);
  // A map, a list of {name, value}, or a list of "--name=value".
  void flags(const Field& from);
  // The component's own configuration file.
  void config(const Field& from);

 private:
  bool moves(const std::string& name, const std::string& value, const Field& from);
  void set(const std::string& name, const std::string& value, const Field& from);
  void admission_plugins(const std::string& name, const std::string& value, const Field& from);

  Draft& draft_;
  std::string section_;
  std::string place_;
};

// The flag of any known release whose letters are those of `field`, such as "max-pods" for "maxPods", or "".
std::string flag_spelled(const std::string& section, std::string_view field);

void set_feature_gate(Draft& draft, const std::string& name, const std::string& value, const Field& from);
void set_proxy_mode(Draft& draft, const Field& from, const std::string& mode);
// After the last flag: fills in what the apiserver's OIDC flags imply.
void settle_oidc(Draft& draft);

}  // namespace slipway::importing

// Finds the pods that a selector matches, without reading every pod for every selector. For this folder only.
#pragma once

#include <unordered_map>

#include "core/policy/resolve.h"

namespace slipway::policy {

using PodList = std::vector<const Pod*>;

// It leaves out pods that are not on the pod network.
class PodIndex {
 public:
  explicit PodIndex(const ClusterObjects& objects);

  PodList in_namespace(const std::string& space, const Selector& pods);
  PodList in_namespaces(const Selector& namespaces, const Selector& pods);
  // Each pod that has a port of that name, with the port.
  const std::vector<std::pair<const Pod*, const Port*>>& with_port(const std::string& name) { return by_port_[name]; }

 private:
  using Lists = std::unordered_map<std::string_view, PodList>;

  // `spaces` is sorted.
  PodList select(const std::vector<std::string_view>& spaces, const Selector& selector);
  Lists& by_value_of(const std::string& key);

  const ClusterObjects& objects_;
  Lists by_namespace_;
  std::map<std::string, Lists> by_label_;
  std::map<std::string, std::vector<std::pair<const Pod*, const Port*>>> by_port_;
  std::map<Selector, std::vector<std::string_view>> namespaces_;
};

}  // namespace slipway::policy

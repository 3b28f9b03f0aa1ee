// From a cluster's policies, pods and namespaces to each node's rules.
#pragma once

#include "core/policy/node_rules.h"
#include "core/policy/objects.h"

namespace slipway::policy {

struct ClusterObjects {
  const std::map<std::string, Policy>& policies;
  const std::map<std::string, Pod>& pods;              // by "NAMESPACE/NAME"
  const std::map<std::string, StringMap>& namespaces;  // their labels
};

// Nodes share their lists and sets.
struct ClusterRules {
  std::map<std::string, NodePods> nodes;
  std::map<std::string, Rules> lists;
  std::map<std::string, AddressSet> sets;

  // With only the lists and sets that those pods use.
  NodeRules for_pods(const NodePods& pods) const;
};

ClusterRules resolve(const ClusterObjects& objects);

}  // namespace slipway::policy

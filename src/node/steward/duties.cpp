#include "node/steward/duties.h"

#include <algorithm>

namespace slipway::steward {

Shards route_shards(const Nodes& nodes) {
  Shards shards;
  for (const auto& [name, node] : nodes) {
    if (!node.route.addresses.empty() && !node.route.pod_cidrs.empty())
      shards[route_shard(name)][name] = node.route.str();
  }
  return shards;
}

int dns_replicas(const Nodes& nodes, int current) {
  const auto for_size = [](size_t count) { return static_cast<int>(count <= 1 ? 1 : 2 + count / 16); };
  const size_t available = std::ranges::count_if(nodes, [](const auto& node) { return node.second.available; });
  return std::clamp(current, for_size(available), for_size(nodes.size()));
}

}  // namespace slipway::steward

// The table of which pod ranges live on which node, as the steward publishes it and agents read it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

namespace slipway {

struct NodeRoute {
  std::vector<IpAddress> addresses;
  std::vector<Cidr> pod_cidrs;

  // Addresses and ranges, with spaces between. Nothing unless there is at least one of each.
  static std::optional<NodeRoute> parse(std::string_view text);
  std::string str() const;
  bool operator==(const NodeRoute&) const = default;
};

using RouteTable = std::map<std::string, NodeRoute>;

// The name of the ConfigMap that holds a node's row. A change then sends agents one small shard, not the whole table.
std::string route_shard(std::string_view node);

}  // namespace slipway

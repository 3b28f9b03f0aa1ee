// What the steward keeps true, worked out from the Nodes.
#pragma once

#include <map>

#include "base/text.h"
#include "core/model/route_table.h"

namespace slipway::steward {

// All that the steward needs of a Node. Heartbeats change none of it.
struct NodeSummary {
  NodeRoute route;
  StringMap labels;

  bool available = false;  // not tainted as unready or unreachable
  std::string version;     // its kubelet's
  bool operator==(const NodeSummary&) const = default;
};

using Nodes = std::map<std::string, NodeSummary>;
using Shards = std::map<std::string, StringMap>;

// The route table's ConfigMaps that have any row, by name.
Shards route_shards(const Nodes& nodes);

// One for one node, otherwise two, and one more for every 16 nodes. It grows only as nodes become available, so that
// the new replica has somewhere else to go, and shrinks only as nodes are removed.
int dns_replicas(const Nodes& nodes, int current);

}  // namespace slipway::steward

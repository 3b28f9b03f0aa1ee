// What a cluster is to take from pools of hosts, and to give back.
#pragma once

#include <string>
#include <vector>

namespace slipway {

// The server's project whose clusters are the CLI's, under their own names, and whose people see every project.
inline const std::string kOperatorProject = "operator";

struct PoolLease {
  std::string node;
  std::string pool;
  std::string host;
  bool needs_wipe = false;  // a former node may still be on it
};

struct PoolChanges {
  std::vector<PoolLease> held;    // by the cluster's nodes, and by those that are becoming nodes
  std::vector<PoolLease> stale;   // held, though the node has been removed or is no longer wanted
  std::vector<PoolLease> chosen;  // for nodes that have no host; not leased yet
};

}  // namespace slipway

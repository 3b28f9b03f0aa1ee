// The built-in pod network on this node: the CNI configuration, masquerading, and a route to every other node's pods.
#pragma once

#include "adapters/os/fd.h"
#include "base/background_tasks.h"
#include "base/guarded.h"
#include "core/model/node_config.h"
#include "core/model/route_table.h"

namespace slipway::agent {

class PodRoutes {
 public:
  // Starts from the table that was saved.
  explicit PodRoutes(const NodeConfig& config);

  // From any thread: rows by node name. A table that lacks this node is incomplete, and is ignored.
  void set_table(const StringMap& rows);
  void run(BackgroundTask& task);
  // For when its rules may have been flushed.
  void look_again() { changed_.raise(); }
  // Nothing unless the node was in the table and no longer is. Then its pod ranges, or none if another node has them.
  std::optional<std::vector<Cidr>> vacated_ranges() const { return vacated_.get(); }

 private:
  bool masquerades() const;
  // They masquerade, and keep strangers out of the tunnel.
  std::string nft_rules(const RouteTable& table) const;
  // Only a check-up tells the kernel again of the tunnel's peers that it has been told of.
  void program(const RouteTable& table, bool is_checkup);

  const NodeConfig& config_;
  Guarded<StringMap> rows_;
  Guarded<std::optional<std::vector<Cidr>>> vacated_;
  os::Event changed_;
  std::map<Cidr, IpAddress> peers_;
};

}  // namespace slipway::agent

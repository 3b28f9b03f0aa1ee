// The pools that a cluster's hosts are drawn from.
#pragma once

#include "core/model/cluster.h"
#include "core/model/pools.h"

namespace slipway::ports {

// For a cluster that has nothing to do with a pool, each does nothing.
class Pools {
 public:
  virtual ~Pools() = default;

  // Gives each node of a pool's group a host in the spec's headcount. It changes no pool and no host.
  virtual void choose_hosts(Spec& spec) = 0;
  // What the latest choice has still to do.
  virtual PoolChanges changes() = 0;
  // Throws an Error of kind `conflict` if another cluster has taken the host that was chosen.
  virtual void lease(const std::string& node) = 0;
  virtual void wipe(const std::string& node) = 0;
  // It is wiped first, or else by whoever draws it next. Returns false if it has to stay with the cluster.
  virtual bool give_back(const std::string& node) = 0;
  // Every one, once the cluster has been taken off all but those that were `skipped`.
  virtual void give_all_back(const Strings& skipped) = 0;
  // Notes on each host which node of the roster it is, so that no other is ever wiped off it.
  virtual void note_nodes() = 0;

  virtual bool has_leases() = 0;
  // The nodes whose hosts are a pool's, and do not answer.
  virtual Strings silent_nodes() = 0;
  // Whether the group's pool has a host that nobody has, and that answers.
  virtual bool has_spare_host(const NodeGroup& group) = 0;
};

}  // namespace slipway::ports

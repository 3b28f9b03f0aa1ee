// Pools of hosts, and which cluster has each.
#pragma once

#include "adapters/store/documents.h"
#include "core/model/pools.h"
#include "core/model/spec.h"

namespace slipway::store {

struct PoolHost {
  Host host;
  std::string cluster;  // that has it, if any does
  std::string node;
  std::string node_id;  // once it has been seen in that cluster's roster; it stays while the host is unwiped
  // The id of a cluster that is done with it, but could not reach it. Whoever draws it next may wipe that one off it.
  std::string unwiped;
  std::string returned;  // when
  std::string project;   // whose cluster had it last, until the operator says that it has been reinstalled

  // A wipe removes neither volumes' data nor what root has left, so only that project may draw it. Empty if any may.
  std::string keeper() const;
};

struct Pool {
  std::vector<PoolHost> hosts;
};

// They are one document, so that no host can get into two pools.
struct Pools {
  std::map<std::string, Pool> by_name;

  // Null if no host is lent as that node.
  PoolHost* lent(const std::string& cluster, const std::string& node);
  // Throws if there is no such pool.
  Pool& named(const std::string& name);
  // For a cluster that never had a record, and so has put nothing on any host.
  void release(const std::string& cluster);
  // Makes the pool, or gives it these hosts. Throws if that would drop one that is lent, or list one twice.
  void set(const std::string& name, const std::vector<Host>& hosts);
  // Forgets who has had the host. Throws if it is lent.
  void note_reinstalled(const std::string& pool, const std::string& host);
};

// Of the server's tenant that owns the cluster, or else the operator's.
std::string project_of(Documents& documents, const std::string& cluster);

Pools read_pools(Documents& documents);
void change_pools(Documents& documents, const std::function<void(Pools&)>& change);

}  // namespace slipway::store

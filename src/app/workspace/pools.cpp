#include "app/workspace/pools.h"

#include <algorithm>

#include "adapters/store/pools.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "providers/ssh/provider.h"

namespace slipway::app {
namespace {

using store::PoolHost;
using store::Pools;

constexpr size_t kMostCauses = 5;

ssh::Provider& logins(Workspace& workspace) { return dynamic_cast<ssh::Provider&>(workspace.machines()); }

Host as_node(Host host, const std::string& node) {
  host.name = node;
  return host;
}

// `unwiped` is the id of the cluster that may still be on it, as its node `node_id`.
void give_back(PoolHost& entry, const std::string& unwiped, const std::string& node_id) {
  entry = {.host = entry.host,
           .node_id = unwiped.empty() ? "" : node_id,
           .unwiped = unwiped,
           .returned = format_timestamp(WallClock::now())};
}

// Whether what is on the host is the very node that was given up, or never became one. A store that was put back from a
// copy may not know that the host has been drawn again.
bool is_given_up(Workspace& workspace, const PoolHost& entry, const std::string& name) {
  ssh::Provider& hosts = logins(workspace);
  return !hosts.read(name, layout::kEnrolment, [](std::string_view) {}) ||
         node_id(hosts.run(name, {layout::kAgentProgram, "machine", "key"}, 1min)) == entry.node_id;
}

std::vector<PoolHost> lent_to(const std::string& cluster, const Pools& pools) {
  std::vector<PoolHost> found;
  for (const auto& [name, pool] : pools.by_name) {
    std::ranges::copy_if(pool.hosts, std::back_inserter(found),
                         [&](const PoolHost& entry) { return entry.cluster == cluster; });
  }
  return found;
}

// Why it cannot be drawn, or "". Afterwards the node's name leads to it.
std::string obstacle(Workspace& workspace, const PoolHost& entry, const std::string& node) {
  try {
    logins(workspace).assign(as_node(entry.host, node));
    const auto record = logins(workspace).record_on(node);
    return !record || (record->cluster_id == entry.unwiped && is_given_up(workspace, entry, node))
               ? ""
               : "it has a cluster's node on it";
  } catch (const Error& error) {
    return error.what();
  }
}

class Drawing {
 public:
  Drawing(Workspace& workspace, Spec& spec, bool locked)
      : workspace_(workspace), spec_(spec), locked_(locked), pools_(store::read_pools(workspace.documents())) {}

  void run() {
    const Cluster cluster = workspace_.store.cluster().value_or(Cluster{});
    std::map<std::string, Host>& hosts = spec_.headcount.hosts;
    std::vector<WantedNode> lacking;
    for (const WantedNode& node : wanted_nodes(spec_)) {
      if (node.group->pool.empty()) continue;
      if (const PoolHost* entry = pools_.lent(workspace_.name, node.name)) {
        hosts[node.name] = as_node(entry->host, node.name);
      } else if (cluster.find_node(node.name) != nullptr && cluster.hosts.contains(node.name)) {
        // The store was made again, or the cluster was moved here, without the pool.
        hosts[node.name] = cluster.hosts.at(node.name);
      } else {
        hosts.erase(node.name);
        lacking.push_back(node);
      }
    }
    for (const auto& [name, group] : lacking) {
      try {
        hosts[name] = draw(name, *group);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid) throw;
        // It stands in the way only of a plan that makes this node.
        logins(workspace_).lack(name, error.what());
      }
    }
  }

 private:
  // The group's emptiest zone first, and in that, the host that has rested longest.
  std::vector<PoolHost> candidates(const std::string& node, const NodeGroup& group) {
    std::map<std::string, int> taken;
    for (const auto& [name, host] : spec_.headcount.hosts)
      taken[host.placement.zone] += node_number(group, name) > 0 ? 1 : 0;
    const StringMap& pins = spec_.headcount.zones;
    std::vector<PoolHost> free = pools_.named(group.pool).hosts;
    std::erase_if(free, [&](const PoolHost& entry) {
      return !entry.cluster.empty() || is_one_of(entry.host.address + entry.host.name, tried_);
    });
    std::ranges::stable_sort(free, {}, [&](const PoolHost& entry) {
      const std::string& zone = entry.host.placement.zone;
      return std::tuple(pins.contains(node) && pins.at(node) != zone, !entry.unwiped.empty(), taken[zone],
                        entry.returned);
    });
    return free;
  }

  bool lease(const PoolHost& wanted, const std::string& node, const std::string& pool) {
    bool is_ours = false;
    store::change_pools(workspace_.documents(), [&](Pools& pools) {
      workspace_.store.fence();
      is_ours = false;
      for (PoolHost& entry : pools.named(pool).hosts) {
        if (entry.host != wanted.host || !entry.cluster.empty() || entry.returned != wanted.returned) continue;
        entry.cluster = workspace_.name;
        entry.node = node;
        is_ours = true;
      }
    });
    return is_ours;
  }

  void wipe(const PoolHost& entry, const std::string& node) {
    if (!locked_)
      return workspace_.progress.warn(
          fmt::format("{} may have a former node on it, which `apply` wipes first", entry.host.name));
    workspace_.progress.update(node, "wiping " + entry.host.name);
    if (logins(workspace_).record_on(node))
      with_context(entry.host.name, [&] { logins(workspace_).wipe(node, entry.unwiped); });
    store::change_pools(workspace_.documents(), [&](Pools& pools) {
      if (PoolHost* own = pools.lent(workspace_.name, node)) own->unwiped = own->node_id = "";
    });
  }

  Host draw(const std::string& node, const NodeGroup& group) {
    for (const PoolHost& entry : candidates(node, group)) {
      tried_.push_back(entry.host.address + entry.host.name);
      if (const std::string why = obstacle(workspace_, entry, node); !why.empty()) {
        if (causes_.size() < kMostCauses) causes_.push_back(fmt::format("{}: {}", entry.host.name, why));
        continue;
      }
      if (locked_ && !lease(entry, node, group.pool)) continue;
      if (!entry.unwiped.empty()) wipe(entry, node);
      return as_node(entry.host, node);
    }
    throw Error(ErrorKind::invalid, "pool {} has no host left{}", group.pool,
                causes_.empty() ? "" : " (" + join(causes_, "; ") + ")");
  }

  Workspace& workspace_;
  Spec& spec_;
  const bool locked_;
  Pools pools_;
  Strings tried_;
  Strings causes_;
};

// What PoolHost::unwiped is to be, or nothing if the host has to stay with the cluster.
std::optional<std::string> clean(Workspace& workspace, const Cluster& cluster, const PoolHost& entry) {
  // It was drawn, and its wiping did not finish.
  if (!entry.unwiped.empty()) return entry.unwiped;
  // A store that was put back from a copy may not know a node that serves.
  if (!entry.node_id.empty() && !is_one_of(entry.node_id, cluster.tombstones)) return std::nullopt;
  try {
    logins(workspace).assign(as_node(entry.host, entry.node));
    const auto record = logins(workspace).record_on(entry.node);
    if (!record || record->cluster_id != cluster.id) return "";
    // It is on its way in, and the next apply goes on with that.
    if (entry.node_id.empty() || !is_given_up(workspace, entry, entry.node)) return std::nullopt;
    logins(workspace).wipe(entry.node, cluster.id);
    return "";
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    return cluster.id;
  }
}

}  // namespace

void draw_hosts(Workspace& workspace, Spec& spec, bool locked) { Drawing(workspace, spec, locked).run(); }

void return_hosts(Workspace& workspace) {
  const Cluster cluster = workspace.store.cluster().value_or(Cluster{});
  std::vector<PoolHost> lent = lent_to(workspace.name, store::read_pools(workspace.documents()));
  if (lent.empty()) return;
  std::vector<std::optional<std::string>> verdicts(lent.size());
  parallel_for(
      lent.size(),
      [&](size_t i) {
        if (cluster.find_node(lent[i].node) == nullptr) verdicts[i] = clean(workspace, cluster, lent[i]);
      },
      ssh::kAtOnce);
  store::change_pools(workspace.documents(), [&](Pools& pools) {
    workspace.store.fence();
    for (size_t i = 0; i < lent.size(); ++i) {
      PoolHost* entry = pools.lent(workspace.name, lent[i].node);
      if (entry != nullptr && verdicts[i]) give_back(*entry, *verdicts[i], lent[i].node_id);
      const RosterEntry* node = cluster.find_node(lent[i].node);
      if (entry != nullptr && node != nullptr) entry->node_id = node->id;
    }
  });
  Cluster without = cluster;
  for (size_t i = 0; i < lent.size(); ++i) {
    if (!verdicts[i]) continue;
    logins(workspace).forget(lent[i].node);
    without.hosts.erase(lent[i].node);
    without.headcount.hosts.erase(lent[i].node);
  }
  if (without.hosts != cluster.hosts) workspace.store.save(without);
}

void return_all_hosts(Workspace& workspace, const Strings& skipped) {
  const Cluster cluster = workspace.cluster();
  if (lent_to(workspace.name, store::read_pools(workspace.documents())).empty()) return;
  store::change_pools(workspace.documents(), [&](Pools& pools) {
    for (const PoolHost& lent : lent_to(workspace.name, pools)) {
      const RosterEntry* node = cluster.find_node(lent.node);
      const bool is_wiped = node != nullptr && !is_one_of(lent.node, skipped);
      give_back(*pools.lent(workspace.name, lent.node),
                is_wiped               ? ""
                : lent.unwiped.empty() ? cluster.id
                                       : lent.unwiped,
                node != nullptr ? node->id : lent.node_id);
    }
  });
}

Strings silent_pool_nodes(Workspace& workspace) {
  Strings nodes;
  for (const auto& [name, host] : workspace.cluster().headcount.hosts) nodes.push_back(name);
  parallel_for(
      nodes.size(),
      [&](size_t i) {
        try {
          logins(workspace).record_on(nodes[i]);
          nodes[i].clear();
        } catch (const Error&) {
          // That is the answer.
        }
      },
      ssh::kAtOnce);
  std::erase(nodes, "");
  return nodes;
}

bool has_spare_host(Workspace& workspace, const NodeGroup& group) {
  const std::string stand_in = node_name(group, 0);
  Pools pools = store::read_pools(workspace.documents());
  const bool found = std::ranges::any_of(pools.named(group.pool).hosts, [&](const PoolHost& entry) {
    return entry.cluster.empty() && obstacle(workspace, entry, stand_in).empty();
  });
  logins(workspace).forget(stand_in);
  return found;
}

}  // namespace slipway::app

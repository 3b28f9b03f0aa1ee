// new_pools() of app/workspace/outside.h: drawing a cluster's hosts from pools, and giving them back.
#include "adapters/store/pools.h"

#include <algorithm>

#include "app/workspace/outside.h"
#include "app/workspace/workspace.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/model/layout.h"
#include "providers/ssh/provider.h"

namespace slipway::app {
namespace {

using store::PoolHost;

constexpr size_t kMostCauses = 5;
constexpr const char* kKeptForOthers =
    "others have been used by another project, and wait for the operator's `slipway pool reinstalled`";

Host as_node(Host host, const std::string& node) {
  host.name = node;
  return host;
}

// `unwiped` is the id of the cluster that may still be on it, as its node `node_id`.
void set_free(PoolHost& entry, const std::string& project, const std::string& unwiped, const std::string& node_id) {
  entry = {.host = entry.host,
           .node_id = unwiped.empty() ? "" : node_id,
           .unwiped = unwiped,
           .returned = format_timestamp(WallClock::now()),
           .project = project};
}

// Of a host that is lent to the cluster, and is no node of it.
enum class Condition { in_use, clean, has_former_node, unknown };

class PoolHosts : public ports::Pools {
 public:
  explicit PoolHosts(Workspace& workspace) : workspace_(workspace) {}

  void choose_hosts(Spec& spec) override {
    chosen_.clear();
    stale_.clear();
    // The engine refuses a change of provider.
    is_in_use_ = spec.lists_hosts() && workspace_.on_hosts() && !workspace_.in_cloud() &&
                 (spec.draws_hosts() || !record().headcount.hosts.empty());
    if (!is_in_use_) return;
    const Cluster cluster = record();
    store::Pools pools = read();
    free_stale_hosts(cluster, pools);

    std::map<std::string, Host>& hosts = spec.headcount.hosts;
    std::vector<WantedNode> lacking;
    for (const WantedNode& node : wanted_nodes(spec)) {
      if (node.group->pool.empty()) continue;
      if (const PoolHost* entry = pools.lent(workspace_.name, node.name)) {
        hosts[node.name] = as_node(entry->host, node.name);
      } else if (cluster.find_node(node.name) != nullptr && cluster.hosts.contains(node.name)) {
        // The store was made again, or the cluster was moved here, without the pool.
        hosts[node.name] = cluster.hosts.at(node.name);
      } else {
        hosts.erase(node.name);
        lacking.push_back(node);
      }
    }
    Strings causes;
    for (const WantedNode& node : lacking) choose(spec, pools, node, causes);
  }

  PoolChanges changes() override {
    if (!is_in_use_) return {};
    PoolChanges found;
    for (const auto& [pool, entry] : leases(read())) {
      const std::scoped_lock lock(mutex_);
      (stale_.contains(entry.node) ? found.stale : found.held)
          .push_back({entry.node, pool, entry.host.name, !entry.unwiped.empty()});
    }
    for (const auto& [node, choice] : chosen_)
      found.chosen.push_back({node, choice.pool, choice.entry.host.name, !choice.entry.unwiped.empty()});
    return found;
  }

  void lease(const std::string& node) override {
    const Lease choice = chosen_.at(node);
    store::change_pools(workspace_.documents(), [&](store::Pools& pools) {
      workspace_.store.fence();
      std::vector<PoolHost>& hosts = pools.named(choice.pool).hosts;
      const auto entry = std::ranges::find(hosts, choice.entry.host, &PoolHost::host);
      if (entry != hosts.end() && entry->cluster == workspace_.name && entry->node == node) return;
      if (entry == hosts.end() || !entry->cluster.empty() ||
          (!entry->unwiped.empty() && entry->unwiped != choice.entry.unwiped)) {
        throw Error(ErrorKind::conflict, "another cluster has taken {} since the plan was made", choice.entry.host.name)
            .next("the same command chooses another host");
      }
      entry->cluster = workspace_.name;
      entry->node = node;
    });
    chosen_.erase(node);
    logins().assign(as_node(choice.entry.host, node));
  }

  void wipe(const std::string& node) override {
    const PoolHost entry = lease_of(node).value();
    if (entry.unwiped.empty()) return;
    with_context(entry.host.name, [&] {
      if (const std::string why = obstacle(entry, node); !why.empty()) throw Error(ErrorKind::failed, "{}", why);
      if (logins().record_on(node)) logins().wipe(node, entry.unwiped);
    });
    store::change_pools(workspace_.documents(), [&](store::Pools& pools) {
      if (PoolHost* own = pools.lent(workspace_.name, node)) own->unwiped = own->node_id = "";
    });
  }

  bool give_back(const std::string& node) override {
    const Cluster cluster = record();
    const std::optional<PoolHost> entry = lease_of(node);
    {
      const std::scoped_lock lock(mutex_);
      stale_.erase(node);
    }
    if (!entry) return true;
    Condition condition = cluster.find_node(node) != nullptr ? Condition::in_use : condition_of(cluster, *entry);
    if (condition == Condition::in_use) return false;
    try {
      if (condition == Condition::has_former_node) {
        logins().wipe(node, cluster.id);
        condition = Condition::clean;
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
    }
    store::change_pools(workspace_.documents(), [&](store::Pools& pools) {
      workspace_.store.fence();
      if (PoolHost* own = pools.lent(workspace_.name, node))
        set_free(*own, project(), left_on(cluster, *entry, condition), entry->node_id);
    });
    logins().forget(node);
    return true;
  }

  void give_all_back(const Strings& skipped) override {
    const Cluster cluster = workspace_.cluster();
    store::change_pools(workspace_.documents(), [&](store::Pools& pools) {
      for (const auto& [pool, lent] : leases(pools)) {
        const RosterEntry* node = cluster.find_node(lent.node);
        const bool is_wiped = node != nullptr && !is_one_of(lent.node, skipped);
        set_free(*pools.lent(workspace_.name, lent.node), project(),
                 left_on(cluster, lent, is_wiped ? Condition::clean : Condition::unknown),
                 node != nullptr ? node->id : lent.node_id);
      }
    });
  }

  void note_nodes() override {
    if (!is_in_use_) return;
    const Cluster cluster = record();
    const auto is_noted = [&](const Lease& lease) {
      const RosterEntry* node = cluster.find_node(lease.entry.node);
      return node == nullptr || node->id == lease.entry.node_id;
    };
    if (std::ranges::all_of(leases(read()), is_noted)) return;
    store::change_pools(workspace_.documents(), [&](store::Pools& pools) {
      workspace_.store.fence();
      for (const RosterEntry& node : cluster.roster) {
        if (PoolHost* entry = pools.lent(workspace_.name, node.name)) entry->node_id = node.id;
      }
    });
  }

  bool has_leases() override { return !leases(read()).empty(); }

  Strings silent_nodes() override {
    Strings nodes;
    for (const auto& [name, host] : workspace_.cluster().headcount.hosts) nodes.push_back(name);
    parallel_for(
        nodes.size(),
        [&](size_t i) {
          try {
            logins().record_on(nodes[i]);
            nodes[i].clear();
          } catch (const Error&) {
            // That is the answer.
          }
        },
        ssh::kAtOnce);
    std::erase(nodes, "");
    return nodes;
  }

  bool has_spare_host(const NodeGroup& group) override {
    const std::string stand_in = node_name(group, 0);
    store::Pools pools = read();
    const bool found = std::ranges::any_of(pools.named(group.pool).hosts, [&](const PoolHost& entry) {
      return entry.cluster.empty() && obstacle(entry, stand_in).empty();
    });
    logins().forget(stand_in);
    return found;
  }

 private:
  struct Lease {
    std::string pool;
    PoolHost entry;
  };

  ssh::Provider& logins() { return dynamic_cast<ssh::Provider&>(workspace_.machines()); }
  store::Pools read() { return store::read_pools(workspace_.documents()); }
  Cluster record() { return workspace_.store.cluster().value_or(Cluster{}); }

  std::vector<Lease> leases(const store::Pools& pools) const {
    std::vector<Lease> found;
    for (const auto& [name, pool] : pools.by_name) {
      for (const PoolHost& entry : pool.hosts) {
        if (entry.cluster == workspace_.name) found.push_back({name, entry});
      }
    }
    return found;
  }

  std::optional<PoolHost> lease_of(const std::string& node) {
    store::Pools pools = read();
    const PoolHost* entry = pools.lent(workspace_.name, node);
    return entry == nullptr ? std::nullopt : std::optional(*entry);
  }

  // Whether what is on the host is the very node that was given up, or never became one. A store that was put back from
  // a copy may not know that the host has been drawn again.
  bool is_given_up(const PoolHost& entry, const std::string& name) {
    return !logins().read(name, layout::kEnrolment, [](std::string_view) {}) ||
           node_id(logins().run(name, {layout::kAgentProgram, "machine", "key"}, 1min)) == entry.node_id;
  }

  // Why it cannot be drawn, or "". Afterwards the node's name leads to it.
  std::string obstacle(const PoolHost& entry, const std::string& node) {
    try {
      logins().assign(as_node(entry.host, node));
      const auto found = logins().record_on(node);
      return !found || (found->cluster_id == entry.unwiped && is_given_up(entry, node))
                 ? ""
                 : "it has a cluster's node on it";
    } catch (const Error& error) {
      return error.what();
    }
  }

  Condition condition_of(const Cluster& cluster, const PoolHost& entry) {
    // It was drawn, and its wiping did not finish.
    if (!entry.unwiped.empty()) return Condition::unknown;
    // A store that was put back from a copy may not know a node that serves.
    if (!entry.node_id.empty() && !is_one_of(entry.node_id, cluster.tombstones)) return Condition::in_use;
    try {
      logins().assign(as_node(entry.host, entry.node));
      const auto found = logins().record_on(entry.node);
      if (!found || found->cluster_id != cluster.id) return Condition::clean;
      // It may be on its way in, and then the next apply goes on with that.
      return entry.node_id.empty() || !is_given_up(entry, entry.node) ? Condition::in_use : Condition::has_former_node;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
      return Condition::unknown;
    }
  }

  const std::string& project() {
    std::call_once(project_read_, [&] { project_ = workspace_.project(); });
    return project_;
  }

  // What PoolHost::unwiped is to be.
  static std::string left_on(const Cluster& cluster, const PoolHost& entry, Condition condition) {
    if (condition == Condition::clean) return "";
    return entry.unwiped.empty() ? cluster.id : entry.unwiped;
  }

  // Makes `pools`, which is a copy, say what will be free once the plan has given those back.
  void free_stale_hosts(const Cluster& cluster, store::Pools& pools) {
    std::vector<Lease> idle = leases(pools);
    std::erase_if(idle, [&](const Lease& lease) { return cluster.find_node(lease.entry.node) != nullptr; });
    std::vector<Condition> conditions(idle.size());
    parallel_for(
        idle.size(), [&](size_t i) { conditions[i] = condition_of(cluster, idle[i].entry); }, ssh::kAtOnce);
    for (size_t i = 0; i < idle.size(); ++i) {
      const PoolHost& entry = idle[i].entry;
      if (conditions[i] == Condition::in_use) continue;
      stale_.insert(entry.node);
      set_free(*pools.lent(workspace_.name, entry.node), project(), left_on(cluster, entry, conditions[i]),
               entry.node_id);
    }
  }

  // The group's emptiest zone first, and in that, the project's own host that has rested longest.
  std::vector<PoolHost*> candidates(const Spec& spec, store::Pools& pools, const WantedNode& node, Strings& causes) {
    std::map<std::string, int> taken;
    for (const auto& [name, host] : spec.headcount.hosts)
      taken[host.placement.zone] += node_number(*node.group, name) > 0 ? 1 : 0;
    const StringMap& pins = spec.headcount.zones;
    const std::string own = project();
    std::vector<PoolHost*> free;
    for (PoolHost& entry : pools.named(node.group->pool).hosts) {
      if (!entry.cluster.empty()) continue;
      if (is_one_of(entry.keeper(), {"", own})) {
        free.push_back(&entry);
      } else if (!is_one_of(kKeptForOthers, causes)) {
        causes.emplace_back(kKeptForOthers);
      }
    }
    std::ranges::stable_sort(free, {}, [&](const PoolHost* entry) {
      const std::string& zone = entry->host.placement.zone;
      return std::tuple(pins.contains(node.name) && pins.at(node.name) != zone, !entry->unwiped.empty(), taken[zone],
                        entry->keeper().empty(), entry->returned);
    });
    return free;
  }

  // A node that gets no host stands in the way only of a plan that makes it.
  void choose(Spec& spec, store::Pools& pools, const WantedNode& node, Strings& causes) {
    const std::string& pool = node.group->pool;
    try {
      for (PoolHost* entry : candidates(spec, pools, node, causes)) {
        const PoolHost tried = *entry;
        entry->cluster = workspace_.name;
        if (const std::string why = obstacle(tried, node.name); !why.empty()) {
          if (causes.size() < kMostCauses) causes.push_back(fmt::format("{}: {}", tried.host.name, why));
          continue;
        }
        chosen_[node.name] = {pool, tried};
        spec.headcount.hosts[node.name] = as_node(tried.host, node.name);
        return;
      }
      logins().lack(node.name, fmt::format("pool {} has no host left{}", pool,
                                           causes.empty() ? "" : " (" + join(causes, "; ") + ")"));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;
      logins().lack(node.name, error.what());
    }
  }

  Workspace& workspace_;
  std::once_flag project_read_;
  std::string project_;
  bool is_in_use_ = false;
  std::map<std::string, Lease> chosen_;  // by node; leases are taken one at a time
  std::mutex mutex_;
  std::set<std::string> stale_;
};

}  // namespace

std::unique_ptr<ports::Pools> new_pools(Workspace& workspace) { return std::make_unique<PoolHosts>(workspace); }

}  // namespace slipway::app

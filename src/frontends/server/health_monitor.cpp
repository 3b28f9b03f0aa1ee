#include "frontends/server/health_monitor.h"

#include <algorithm>

#include "adapters/store/pools.h"
#include "app/workspace/addons.h"
#include "base/error.h"
#include "base/log.h"
#include "core/care/care.h"
#include "core/model/cloud.h"
#include "frontends/server/silence.h"

namespace slipway::server {
namespace {

constexpr Duration kCloseWatch = 2s;
constexpr Duration kGlance = 30s;
// Clusters that heal or scale have threads of their own, so that others which do not answer hold none of them up.
constexpr int kThreads = 8;

struct WatchedCluster {
  care::Watch watch;
  Silence progress;
  // Kept for a cluster that is closely watched, since logging in to hosts takes longer than looking.
  std::unique_ptr<app::Workspace> workspace;
  std::unique_ptr<kube::Api> api;
  EntryPtr entry;  // that it was last looked at with

  SteadyClock::time_point due;
  std::string occasion;
  bool is_busy = false;
};

// A cluster is looked at afresh when this changes.
std::string occasion_of(const Entry& entry) {
  return fmt::format("{} {} {}", standing_of(entry.cluster), entry.tenancy.last_id(),
                     entry.tenancy.active() != nullptr);
}

class HealthMonitor {
 public:
  HealthMonitor(const store::Location& root, store::Documents& documents, Fleet& fleet, Runner& runner)
      : root_(root), documents_(documents), fleet_(fleet), runner_(runner) {}

  void work(bool closely, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto [entry, watched] = take_next(closely);
      if (!entry) {
        sleep_for(closely ? 500ms : 2s, stop);
        continue;
      }
      const SteadyClock::time_point began = SteadyClock::now();
      visit(entry, *watched);
      if (!closely) watched->api.reset(), watched->workspace.reset();
      const std::scoped_lock lock(mutex_);
      watched->is_busy = false;
      // So that a large cluster's API spends little of its time on this.
      watched->due = SteadyClock::now() + std::clamp(since(began) * 10, closely ? kCloseWatch : kGlance, kGlance);
    }
  }

 private:
  std::pair<EntryPtr, std::shared_ptr<WatchedCluster>> take_next(bool closely) {
    const auto all = fleet_.all();
    const std::scoped_lock lock(mutex_);
    if (watched_.size() > all->size())
      std::erase_if(watched_, [&](const auto& watched) {
        return std::ranges::count(*all, watched.first, [](const EntryPtr& entry) { return entry->tenancy.id; }) == 0;
      });
    std::pair<EntryPtr, std::shared_ptr<WatchedCluster>> next;
    const SteadyClock::time_point now = SteadyClock::now();
    for (const EntryPtr& entry : *all) {
      if (!entry->cluster || !entry->cluster->created || entry->cluster->existing ||
          care::needs_care(entry->spec) != closely)
        continue;
      std::shared_ptr<WatchedCluster>& watched = watched_[entry->tenancy.id];
      if (!watched) watched = std::make_shared<WatchedCluster>();
      if (watched->is_busy) continue;
      if (watched->entry != entry && watched->occasion != occasion_of(*entry)) watched->due = {};
      if (watched->due <= now && (!next.first || watched->due < next.second->due)) next = {entry, watched};
    }
    if (next.first) next.second->is_busy = true, next.second->occasion = occasion_of(*next.first);
    return next;
  }

  void visit(const EntryPtr& entry, WatchedCluster& watched) {
    Health health{.state = "unhealthy", .checked = timestamp()};
    try {
      if (std::exchange(watched.entry, entry) != entry || !watched.api) {
        watched.api.reset();
        watched.workspace = std::make_unique<app::Workspace>(root_, entry->key, watched.progress);
        watched.api = watched.workspace->api(watched.workspace->cluster());
      }
      const bool scales = std::ranges::any_of(entry->spec.node_groups, &NodeGroup::scales);
      const care::ClusterSnapshot snapshot = watched.api->snapshot(
          scales && entry->tenancy.active() == nullptr ? ports::SnapshotOf::workloads : ports::SnapshotOf::nodes);
      health.api = "ok";
      for (const RosterEntry& node : entry->cluster->roster)
        health.ready[node.name] = snapshot.nodes.contains(node.name) && snapshot.nodes.at(node.name).is_ready();
      if (std::ranges::all_of(health.ready, [](const auto& node) { return node.second; })) health.state = "healthy";
      if (care::needs_care(entry->spec)) tend(*entry, watched, snapshot, health);
    } catch (const std::exception& error) {
      if (health.api.empty()) health.api = for_tenants(error.what()), watched.watch = {};
      if (care::needs_care(entry->spec)) health.holds = {"nothing is healed or scaled: " + for_tenants(error.what())};
      watched.api.reset();
    }
    const Strings before = entry->health->get().holds;
    for (const std::string& hold : health.holds) {
      if (!is_one_of(hold, before)) log("{}: {}", entry->key, hold);
    }
    entry->health->set(std::move(health));
  }

  std::map<std::string, Strings> zones_of_groups(const Spec& spec) {
    std::map<std::string, Strings> zones;
    store::Pools pools = spec.draws_hosts() ? store::read_pools(documents_) : store::Pools{};
    for (const NodeGroup& group : spec.node_groups) {
      if (spec.in_cloud() && !zones_of(spec, group).empty()) zones[group.name] = zones_of(spec, group);
      if (group.pool.empty()) continue;
      Strings& free = zones[group.name];
      for (const store::PoolHost& host : pools.by_name[group.pool].hosts) {
        if (host.cluster.empty()) free.push_back(host.host.placement.zone);
      }
    }
    return zones;
  }

  void tend(const Entry& entry, WatchedCluster& watched, const care::ClusterSnapshot& snapshot, Health& health) {
    const Spec& spec = entry.spec;
    const care::Situation situation{spec,       *entry.cluster,       snapshot, entry.tenancy.care,
                                    time_now(), zones_of_groups(spec)};
    // Nodes go on being timed, so that the next repair follows at once on one that has failed.
    if (entry.tenancy.active() != nullptr) {
      care::heal(situation, watched.watch);
      return;
    }
    const care::Verdict verdict = care::decide(situation, watched.watch);
    health.holds = verdict.holds;
    health.paused = addons::Records(watched.api->client()).overview().pause.has_value();
    if (health.paused) health.holds.emplace_back("healing and scaling are paused; `slipway resume` ends that");
    if (!verdict.task || health.paused) return;
    if (const auto holder = watched.workspace->store.lock_holder())
      return health.holds.push_back(fmt::format("a {} waits for {}", verdict.task->kind, *holder));
    try {
      const bool heals = is_one_of(verdict.task->kind, task::kRepairs);
      runner_.submit(entry,
                     {.kind = verdict.task->kind,
                      .who = heals ? "healer" : "autoscaler",
                      .reason = verdict.task->reason,
                      .task = verdict.task},
                     [&](Tenancy& tenancy) { tenancy.care.capacities = care::capacities(situation); });
    } catch (const Error& error) {
      // Another server, or a person, was first.
      if (error.kind() != ErrorKind::conflict) throw;
    }
  }

  const store::Location& root_;
  store::Documents& documents_;
  Fleet& fleet_;
  Runner& runner_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<WatchedCluster>> watched_;  // by the tenancy's id
};

}  // namespace

void monitor_health(const store::Location& root, store::Documents& documents, Fleet& fleet, Runner& runner,
                    const std::stop_token& stop) {
  HealthMonitor monitor(root, documents, fleet, runner);
  std::vector<std::jthread> threads;
  for (int i = 0; i < kThreads + kThreads / 2; ++i) threads.emplace_back([&, i] { monitor.work(i < kThreads, stop); });
}

}  // namespace slipway::server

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

// Each has threads of its own, so that nodes which do not answer hold up no cluster's healing or scaling.
enum class Duty { judge, tend };
constexpr int kThreadsPerDuty = 8;

constexpr Duration kTendInterval = 2s;
constexpr Duration kJudgeInterval = 10s;
constexpr Duration kLongestInterval = 30s;
// A large fleet is judged less often, up to the longest interval.
constexpr Duration kJudgeIntervalPerCluster = 100ms;

struct WatchedCluster {
  Silence progress;
  // These are for tending. The connection is kept, since logging in to hosts takes longer than looking.
  care::Watch watch;
  std::unique_ptr<app::Workspace> workspace;
  std::unique_ptr<kube::Api> api;
  EntryPtr connected_with;
  Strings ready_nodes;

  EntryPtr entry;  // that it was last looked at with
  SteadyClock::time_point due;
  std::string occasion;
  bool is_busy = false;
};

// A cluster is looked at afresh when this changes.
std::string occasion_of(const Entry& entry) {
  return fmt::format("{} {} {} {}", standing_of(entry.cluster), entry.tenancy.last_id(),
                     entry.tenancy.active() != nullptr, entry.cluster->rescue.has_value());
}

class HealthMonitor {
 public:
  HealthMonitor(Duty duty, const store::Location& root, store::Documents& documents, Fleet& fleet, Runner& runner)
      : duty_(duty), root_(root), documents_(documents), fleet_(fleet), runner_(runner) {}

  void work(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto [entry, watched] = take_next();
      if (!entry) {
        sleep_for(duty_ == Duty::tend ? 500ms : 2s, stop);
        continue;
      }
      const SteadyClock::time_point began = SteadyClock::now();
      Duration least = kTendInterval;
      if (duty_ == Duty::tend) {
        visit(entry, *watched);
      } else {
        // The wait spares a healthy cluster a passing fault, and one that is unhealthy already has no need of it.
        judge(*entry, *watched, entry->health->get().state == "unhealthy" ? 0s : app::StatusOptions{}.patience);
        if (!care::needs_care(entry->spec)) entry->health->set_holds({});
        least = std::clamp<Duration>(kJudgeIntervalPerCluster * fleet_.all()->size(), kJudgeInterval, kLongestInterval);
      }
      const std::scoped_lock lock(mutex_);
      watched->is_busy = false;
      // So that a large cluster spends little of its time on this.
      watched->due =
          SteadyClock::now() + std::clamp(since(began) * (duty_ == Duty::tend ? 10 : 3), least, kLongestInterval);
    }
  }

 private:
  std::pair<EntryPtr, std::shared_ptr<WatchedCluster>> take_next() {
    const auto all = fleet_.all();
    const std::scoped_lock lock(mutex_);
    std::pair<EntryPtr, std::shared_ptr<WatchedCluster>> next;
    const SteadyClock::time_point now = SteadyClock::now();
    size_t watched_count = 0;
    for (const EntryPtr& entry : *all) {
      if (!is_watched(*entry)) continue;
      ++watched_count;
      std::shared_ptr<WatchedCluster>& watched = watched_[entry->tenancy.id];
      if (!watched) watched = std::make_shared<WatchedCluster>();
      if (watched->is_busy) continue;
      if (watched->entry != entry && watched->occasion != occasion_of(*entry)) watched->due = {};
      if (duty_ == Duty::judge && entry->health->take_request()) watched->due = {};
      if (watched->due <= now && (!next.first || watched->due < next.second->due)) next = {entry, watched};
    }
    if (watched_.size() > watched_count) {
      std::erase_if(watched_, [&](const auto& watched) {
        return std::ranges::none_of(
            *all, [&](const EntryPtr& entry) { return entry->tenancy.id == watched.first && is_watched(*entry); });
      });
    }
    if (!next.first) return next;
    next.second->is_busy = true;
    next.second->entry = next.first;
    next.second->occasion = occasion_of(*next.first);
    return next;
  }

  bool is_watched(const Entry& entry) const {
    return entry.cluster && entry.cluster->created && !entry.cluster->existing &&
           (duty_ == Duty::judge || care::needs_care(entry.spec));
  }

  // With a new workspace, since a kept one remembers the roster and what it found on the hosts.
  void judge(const Entry& entry, WatchedCluster& watched, Duration patience) {
    const Health before = entry.health->get();
    try {
      app::Workspace workspace(root_, entry.key, watched.progress);
      entry.health->judge(workspace, patience);
    } catch (const std::exception& error) {
      if (before.state != "unhealthy") log("{}: its health cannot be checked: {}", entry.key, error.what());
      return;
    }
    const Health after = entry.health->get();
    if (after.state != before.state && !(before.state == "unknown" && after.fault.empty()))
      log("{} is {}{}", entry.key, after.state, after.fault.empty() ? "" : ": " + after.fault);
  }

  void visit(const EntryPtr& entry, WatchedCluster& watched) {
    Strings holds;
    Strings ready_nodes;
    std::optional<care::ClusterSnapshot> snapshot;
    try {
      if (std::exchange(watched.connected_with, entry) != entry || !watched.api) {
        watched.api.reset();
        watched.workspace = std::make_unique<app::Workspace>(root_, entry->key, watched.progress);
        watched.api = watched.workspace->api(watched.workspace->cluster());
      }
      const bool scales = std::ranges::any_of(entry->spec.node_groups, &NodeGroup::scales);
      snapshot = watched.api->snapshot(scales && entry->tenancy.active() == nullptr ? ports::SnapshotOf::workloads
                                                                                    : ports::SnapshotOf::nodes);
      for (const auto& [name, node] : snapshot->nodes) {
        if (node.is_ready()) ready_nodes.push_back(name);
      }
      holds = tend(*entry, watched, *snapshot);
    } catch (const std::exception& error) {
      if (!snapshot) watched.watch = {};
      const std::string restore = care::restore_hold(*entry->cluster);
      holds = {restore.empty() ? "nothing is healed or scaled: " + for_tenants(error) : restore};
      watched.api.reset();
    }
    if (std::exchange(watched.ready_nodes, ready_nodes) != ready_nodes) entry->health->request_verdict();
    const Strings before = entry->health->get().holds;
    for (const std::string& hold : holds) {
      if (!is_one_of(hold, before)) log("{}: {}", entry->key, hold);
    }
    entry->health->set_holds(std::move(holds));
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

  // Returns the holds.
  Strings tend(const Entry& entry, WatchedCluster& watched, const care::ClusterSnapshot& snapshot) {
    const Spec& spec = entry.spec;
    care::Situation situation{spec,
                              *entry.cluster,
                              snapshot,
                              entry.tenancy.care,
                              time_now(),
                              zones_of_groups(spec),
                              entry.health->get().verdict->shared_faults()};
    // Nodes go on being timed, so that the next repair follows at once on one that has failed.
    if (entry.tenancy.active() != nullptr) {
      const care::Verdict timed = care::heal(situation, watched.watch);
      return entry.cluster->rescue ? timed.holds : Strings{};
    }
    const care::Verdict verdict = care::decide(situation, watched.watch);
    Strings holds = verdict.holds;
    if (addons::Records(watched.api->client()).overview().pause) {
      holds.emplace_back("healing and scaling are paused; `slipway resume` ends that");
      return holds;
    }
    if (!verdict.task) return holds;
    if (const auto holder = watched.workspace->store.lock_holder()) {
      holds.push_back(fmt::format("a {} waits for {}", verdict.task->kind, *holder));
      return holds;
    }
    const bool heals = is_one_of(verdict.task->kind, task::kRepairs);
    if (heals) {
      // The last verdict may be older than what has made the node look ill.
      judge(entry, watched, 0s);
      situation.shared_faults = entry.health->get().verdict->shared_faults();
      if (!situation.shared_faults.empty()) return care::heal(situation, watched.watch).holds;
    }
    try {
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
    return holds;
  }

  const Duty duty_;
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
  HealthMonitor judging(Duty::judge, root, documents, fleet, runner);
  HealthMonitor tending(Duty::tend, root, documents, fleet, runner);
  std::vector<std::jthread> threads;
  for (int i = 0; i < kThreadsPerDuty; ++i) {
    threads.emplace_back([&] { judging.work(stop); });
    threads.emplace_back([&] { tending.work(stop); });
  }
}

}  // namespace slipway::server

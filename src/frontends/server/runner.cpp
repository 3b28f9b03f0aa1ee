#include "frontends/server/runner.h"

#include <algorithm>

#include "adapters/store/claim.h"
#include "adapters/store/cluster_store.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"

namespace slipway::server {
namespace {

constexpr size_t kMostKept = 50;
constexpr size_t kMostEvents = 5000;
constexpr int kMostAttempts = 10;
constexpr Duration kLongestWaitForLock = 6h;
constexpr Duration kLogsKept = 24h * 30;
constexpr int kRefused = 2;
constexpr int kLocked = 3;

std::string log_key(const std::string& id) { return "operations/" + id; }

// They sort by their time.
std::string id_at(WallClock::time_point time) { return lower(compact_timestamp(time)) + "-" + to_hex(random_bytes(6)); }

void address(Order& order, const Entry& seen) {
  order.project = seen.tenancy.project;
  order.cluster = seen.key;
  order.cluster_id = seen.cluster ? seen.cluster->id : "";
  order.revision = seen.cluster ? seen.cluster->revision : 0;
}

void cancel(Operation& operation) {
  operation.state = state::kCancelled;
  operation.error = "the cluster is being deleted";
  operation.ended = timestamp();
}

}  // namespace

// One order, from its claim to its end.
class Runner::Job {
 public:
  Job(Runner& runner, std::string key, std::stop_token stop)
      : runner_(runner), key_(std::move(key)), stop_(std::move(stop)) {}

  void run() {
    if (!claim()) return;
    const auto logged = documents().get<OperationLog>(log_key(operation_.id));
    if (logged && !logged->operation.is_active()) {
      operation_ = logged->operation;
    } else if (const auto report =
                   attempts_ > kMostAttempts ? Report{1, "", "it was interrupted too many times"} : carry_out()) {
      conclude(*report);
    }
    settle();
  }

 private:
  store::Documents& documents() { return runner_.documents_; }

  void change(const std::function<void(std::optional<Tenancy>&)>& alter) {
    documents().change<Tenancy>("clusters/" + key_, alter);
  }
  bool is_mine(std::optional<Tenancy>& tenancy) const { return tenancy && tenancy->claim["holder"] == holder_; }

  bool claim() {
    bool has_it = false;
    change([&](std::optional<Tenancy>& tenancy) {
      has_it = tenancy && tenancy->active() != nullptr &&
               (is_mine(tenancy) || !store::live_holder(tenancy->claim, documents().now()));
      if (!has_it) return;
      tenancy->claim = store::make_claim(holder_, documents().now(), store::kLease);
      tenancy->operations.back().state = state::kRunning;
      operation_ = tenancy->operations.back();
      order_ = tenancy->order.value();
      attempts_ = ++tenancy->attempts;
    });
    runner_.fleet_.reload(key_);
    if (has_it)
      log("{}: {}{} {} by {}: {}", key_, attempts_ > 1 ? "resuming " : "", operation_.kind, operation_.id,
          operation_.who, operation_.reason);
    if (attempts_ > 1) events_.push_back({timestamp(), "note", "", "resumed after an interruption"});
    return has_it;
  }

  // Returns whether to go on. A store that does not answer is no reason to stop: the cluster's lock sees to that.
  bool keep_up() {
    try {
      if (!events_.empty() || !has_logged_) write_log("");
      const EntryPtr entry = runner_.fleet_.known(key_);
      if (since(renewed_) > store::kLease / 4 || !entry || entry->tenancy.last_id() != operation_.id) {
        change([&](std::optional<Tenancy>& tenancy) {
          is_wanted_ = is_mine(tenancy) && tenancy->last_id() == operation_.id;
          if (is_mine(tenancy)) tenancy->claim = store::make_claim(holder_, documents().now(), store::kLease);
        });
        renewed_ = SteadyClock::now();
      }
    } catch (const Error& error) {
      log("{}: {}", key_, error.what());
    }
    return is_wanted_ && !stop_.stop_requested();
  }

  void write_log(const std::string& result) {
    documents().change<OperationLog>(log_key(operation_.id), [&](std::optional<OperationLog>& logged) {
      if (!logged || !logged->operation.is_active()) return;
      logged->operation = operation_;
      logged->result = result;
      for (const Event& event : events_) {
        if (logged->events.size() < kMostEvents || event.level == "error") logged->events.push_back(event);
      }
    });
    events_.clear();
    has_logged_ = true;
  }

  // Nothing if it was stopped.
  std::optional<Report> carry_out() {
    const Deadline patience = kLongestWaitForLock;
    for (bool has_waited = false; keep_up(); has_waited = true) {
      if (has_waited && sleep_for(1s, stop_) && store::ClusterStore(runner_.root_, key_).lock_holder() &&
          !patience.passed())
        continue;
      Child child(runner_.root_, order_);
      std::optional<Report> report;
      bool was_stopped = false;
      while (!(report = child.wait(250ms, events_))) {
        if (!keep_up()) child.stop(), was_stopped = true;
      }
      if (was_stopped && report->code != 0) return std::nullopt;
      // A task is decided afresh later, unless it has been begun.
      if (report->code != kLocked || (order_.task && attempts_ == 1) || patience.passed()) return report;
      std::erase_if(events_, [](const Event& event) { return event.level == "error"; });
      events_.push_back({timestamp(), "note", "", "waiting: " + report->error});
    }
    return std::nullopt;
  }

  void conclude(const Report& report) {
    was_locked_ = report.code == kLocked;
    operation_.state = report.code == 0                         ? state::kSucceeded
                       : report.code == kRefused || was_locked_ ? state::kRefused
                                                                : state::kFailed;
    operation_.error = report.error;
    operation_.next = report.next;
    failed_nodes_ = report.failed_nodes;
    operation_.ended = timestamp();
    // Before the tenancy, so that the next server need not run it again.
    if (is_wanted_) write_log(report.result);
    log("{}: {} {} {}{}", key_, operation_.kind, operation_.id, operation_.state,
        report.error.empty() ? "" : ": " + report.error);
    const std::scoped_lock lock(runner_.counting_);
    std::map<std::string, int> tally = runner_.tally_.get();
    ++tally[operation_.kind + " " + operation_.state];
    runner_.tally_.set(tally);
  }

  // Gives up the claim, and records the end if it has come.
  void settle() {
    const EntryPtr entry = runner_.fleet_.reload(key_);
    const std::optional<Cluster> cluster = entry ? entry->cluster : std::nullopt;
    change([&](std::optional<Tenancy>& tenancy) {
      if (!is_mine(tenancy)) return;
      tenancy->claim.clear();
      if (tenancy->last_id() != operation_.id) return;
      if (operation_.is_active()) return void(--tenancy->attempts);
      if (operation_.kind == kind::kDelete && operation_.state == state::kSucceeded) return tenancy.reset();
      record_end(*tenancy, cluster);
    });
    runner_.fleet_.reload(key_);
  }

  void record_end(Tenancy& tenancy, const std::optional<Cluster>& cluster) const {
    tenancy.operations.back() = operation_;
    tenancy.operations.back().left = standing_of(cluster);
    if (cluster && tenancy.cluster_id.empty()) tenancy.cluster_id = cluster->id;
    if (cluster) tenancy.order.reset();
    if (!order_.task || was_locked_) return;
    const TaskResult ending = operation_.state == state::kSucceeded ? TaskResult::succeeded
                              : operation_.state == state::kFailed  ? TaskResult::failed
                                                                    : TaskResult::refused;
    tenancy.care.add(*order_.task, ending, failed_nodes_, time_now());
  }

  Runner& runner_;
  const std::string key_;
  const std::stop_token stop_;
  const std::string holder_ = to_hex(random_bytes(8));
  Operation operation_;
  Order order_;
  int attempts_ = 0;
  std::vector<Event> events_;
  Strings failed_nodes_;
  SteadyClock::time_point renewed_ = SteadyClock::now();
  bool is_wanted_ = true;
  bool has_logged_ = false;
  bool was_locked_ = false;
};

OperationLog Runner::submit(const Entry& seen, Order order, const std::function<void(Tenancy&)>& also) {
  address(order, seen);
  seal_specs(order);
  const bool deletes = order.kind == kind::kDelete;
  const Operation operation{.id = id_at(WallClock::now()),
                            .kind = order.kind,
                            .who = order.who,
                            .reason = order.reason,
                            .created = timestamp()};
  OperationLog fresh{operation, seen.tenancy.project, seen.key, seen.tenancy.id, seen.tenancy.name};
  documents_.change<OperationLog>(log_key(operation.id), [&](std::optional<OperationLog>& logged) { logged = fresh; });
  std::string cancelled;
  try {
    documents_.change<Tenancy>("clusters/" + seen.key, [&](std::optional<Tenancy>& tenancy) {
      if (tenancy && tenancy->last_id() == operation.id) return;
      const bool is_former = tenancy && tenancy->id != seen.tenancy.id && tenancy->active() == nullptr &&
                             !tenancy->cluster_id.empty() && tenancy->cluster_id != order.cluster_id;
      if (is_former || (!tenancy && seen.tenancy.operations.empty())) tenancy = seen.tenancy;
      if (!tenancy || tenancy->id != seen.tenancy.id)
        throw Error(ErrorKind::conflict, "cluster {} has been {} meanwhile", seen.tenancy.name,
                    tenancy ? "made" : "deleted");
      if (const Operation* active = tenancy->active(); active != nullptr && (!deletes || active->kind == kind::kDelete))
        throw Error(ErrorKind::conflict, "cluster {} is busy with the {} {}", tenancy->name, active->kind, active->id)
            .next("wait for that to end");
      if (!deletes && tenancy->last_id() != seen.tenancy.last_id())
        throw Error(ErrorKind::conflict, "cluster {} has been changed meanwhile", tenancy->name)
            .next("look at it again");
      // The claim stays, so that the deletion waits for whoever has it to stop.
      cancelled = tenancy->active() != nullptr ? tenancy->last_id() : "";
      if (!cancelled.empty()) cancel(tenancy->operations.back());
      tenancy->operations.push_back(operation);
      if (tenancy->operations.size() > kMostKept) tenancy->operations.erase(tenancy->operations.begin());
      tenancy->order = order;
      tenancy->attempts = 0;
      if (also) also(*tenancy);
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::conflict) documents_.discard(log_key(operation.id));
    throw;
  }
  if (!cancelled.empty()) {
    documents_.change<OperationLog>(log_key(cancelled), [](std::optional<OperationLog>& logged) {
      if (logged && logged->operation.is_active()) cancel(logged->operation);
    });
  }
  fleet_.reload(seen.key);
  wake_.raise();
  return fresh;
}

std::optional<OperationLog> Runner::find(const std::string& id) {
  auto logged = is_dns_label(id) ? documents_.get<OperationLog>(log_key(id)) : std::nullopt;
  if (!logged) return logged;
  const auto is_under_way = [&](const EntryPtr& entry) {
    return entry && entry->tenancy.active() != nullptr && entry->tenancy.last_id() == id;
  };
  if (logged->operation.is_active() && is_under_way(fleet_.known(logged->cluster))) return logged;
  // The tenancy is what counts: an operation has not ended until the cluster can take the next.
  if (const EntryPtr entry = fleet_.reload(logged->cluster); is_under_way(entry))
    return logged->operation = *entry->tenancy.active(), logged;
  logged = documents_.get<OperationLog>(log_key(id));
  if (logged && logged->operation.is_active()) cancel(logged->operation);
  return logged;
}

std::string Runner::ask(const Entry& seen, Order order, const std::stop_token& stop) {
  if (!asking_.try_acquire_for(30s))
    throw Error(ErrorKind::unavailable, "the server is making as many plans as it can").next("try again");
  const std::shared_ptr<void> turn(nullptr, [this](void*) { asking_.release(); });
  address(order, seen);
  Child child(root_, order);
  std::vector<Event> events;
  for (const Deadline deadline(15min, stop); !deadline.passed(); events.clear()) {
    const auto report = child.wait(250ms, events);
    if (!report) continue;
    if (report->code == 0) return report->result;
    throw Error(report->code == kRefused  ? ErrorKind::invalid
                : report->code == kLocked ? ErrorKind::locked
                                          : ErrorKind::unavailable,
                "{}", report->error)
        .next(report->next);
  }
  throw Error(ErrorKind::unavailable, "it did not finish in time");
}

void Runner::run(const std::stop_token& stop) {
  struct Worker {
    std::string project;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };
  std::map<std::string, Worker> workers;
  while (!stop.stop_requested()) {
    wake_.clear();
    std::erase_if(workers, [](const auto& worker) { return worker.second.ended.load(); });
    std::vector<EntryPtr> due = *fleet_.all();
    std::erase_if(due, [&](const EntryPtr& entry) {
      return entry->tenancy.active() == nullptr || workers.contains(entry->key) ||
             store::live_holder(entry->tenancy.claim, documents_.now());
    });
    std::ranges::sort(due, {}, [](const EntryPtr& entry) { return entry->tenancy.last_id(); });
    for (const EntryPtr& entry : due) {
      // No tenant takes more than half of the room.
      const std::string& project = entry->tenancy.project;
      const size_t own = std::ranges::count(workers, project, [](const auto& other) { return other.second.project; });
      if (workers.size() == most_ || (project != kOperatorProject && own >= (most_ + 1) / 2)) continue;
      Worker& worker = workers[entry->key];
      worker.project = project;
      worker.thread = std::jthread([this, &worker, &stop, key = entry->key] {
        try {
          Job(*this, key, stop).run();
        } catch (const std::exception& error) {
          // Its claim runs out, and it is then tried again.
          log("{}: {}", key, error.what());
          sleep_for(5s, stop);
        }
        worker.ended = true;
        wake_.raise();
      });
    }
    running_ = workers.size();
    os::wait_readable({wake_.fd()}, {1s, stop});
  }
}

void Runner::forget_old_logs() {
  const std::string oldest = id_at(WallClock::now() - kLogsKept);
  for (const auto& [id, version] : documents_.versions("operations")) {
    if (id < oldest) documents_.discard(log_key(id));
  }
}

}  // namespace slipway::server

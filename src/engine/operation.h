// What the steps of one operation share.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "base/error.h"
#include "core/model/plan.h"
#include "engine/approval.h"
#include "engine/ports/world.h"

namespace slipway::engine {

// What every intent takes.
struct Request {
  Spec spec;  // with no name, it stands for the cluster's own
  PlanOptions options;
  Duration patience = 5min;  // for any one wait
  std::string who;
  std::string message;
  // For a change that was decided earlier, on this revision. It is refused if someone else has made another since.
  std::optional<int> decided_on;
  // For the groups that it names: the nodes to have, in place of those on record.
  std::optional<Headcount> headcount;

  // The rest is set by the intents.
  int restores = 0;                       // the revision that `spec` was taken from, in a rollback
  std::optional<Duration> drain_timeout;  // in place of the spec's
  Strings command;                        // what a roll runs on each node
  Strings rotate;                         // the subjects of a rotation that is to start
  bool restart_pods = false;
  bool force = false;
  // The spec is neither checked nor resolved, and no agent is asked. That suits a cluster which may be in any state.
  bool as_recorded = false;
};

// What the steps of a restore or a recovery share.
struct RestoreRun {
  RestoreInProgress record;
  std::shared_ptr<const ports::Backup> backup;  // null in a recovery
  int64_t era = 0;                              // 0 if the data is in place already
  std::filesystem::path snapshot;
  std::string sha256;
};

struct Wait {
  std::optional<Duration> limit;  // the request's patience when absent
  bool to_the_end = false;        // neither Ctrl-C nor another step's failure ends it
  Duration pace = 25ms;           // the least time between attempts
};

// Safe for the threads that steps run on.
class Operation {
 public:
  Operation(const ports::World& ports, Request wanted, Cluster cluster,
            std::shared_ptr<Approval> given = std::make_shared<Approval>())
      : world(ports),
        request(std::move(wanted)),
        spec(request.spec),
        approval(std::move(given)),
        cluster_(std::move(cluster)) {}

  const ports::World world;
  const Request request;
  const Spec& spec;
  const std::shared_ptr<Approval> approval;  // of the whole change, which may take several operations
  RestoreRun restore;

  Cluster cluster() const;
  RosterEntry node(const std::string& name) const;
  // Changes the record, and saves it once the cluster has an id.
  void record(const std::function<void(Cluster&)>& change);
  // Changes it without saving it, as planning may.
  void amend(const std::function<void(Cluster&)>& change);
  const ClusterKeys& keys();
  // Saves them as the next generation. It ends the clients and the keys that were handed out, so no other step may run.
  void change_keys(ClusterKeys next);
  Secret secret(const std::string& name);

  // Each throws once the lock has been lost.
  ports::Agents& agents();
  ports::Kubernetes& kubernetes();
  ports::Machines& machines() const;

  void say(const std::string& subject, const std::string& activity) const { world.progress.update(subject, activity); }
  void for_each(size_t count, const std::function<void(size_t)>& work) const {
    world.clock.in_parallel(count, 32, work);
  }

  // Repeats `attempt` until it returns "". Otherwise it returns what it is still waiting for, or throws an Error of
  // kind `unavailable` to the same effect. Any other Error ends the wait.
  void wait_for(const std::string& what, const std::function<std::string()>& attempt, const Wait& wait = {});
  // The same, for a call that may be repeated.
  void retry(const std::string& what, const std::function<void()>& call, const Wait& wait = {});

  // Ends the waits of other steps.
  void abandon() { abandoned_ = true; }
  // Throws if the operation is to stop at the next safe point.
  void stop_if_asked() const;

  // Set by a step that may have undone what the rest of the plan counts on.
  std::atomic<bool> plan_is_stale = false;

 private:
  std::atomic<bool> abandoned_ = false;
  mutable std::mutex mutex_;
  Cluster cluster_;
  std::optional<ClusterKeys> keys_;
  std::map<std::string, Secret> secrets_;
  std::unique_ptr<ports::Agents> agents_;
  std::unique_ptr<ports::Kubernetes> kubernetes_;
};

// For undoing, which must not be cut short and must not take long.
constexpr Wait kUndoing{.limit = 1min, .to_the_end = true};

// Whether trying again may help.
inline bool is_passing(const Error& error) {
  return error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
}

}  // namespace slipway::engine

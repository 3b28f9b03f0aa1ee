// What the steps of one operation share.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "ports/world.h"

namespace slipway::engine {

// Safe for the threads that steps run on.
class Operation {
 public:
  Operation(const ports::World& ports, Spec wanted, Cluster cluster, Duration patience)
      : world(ports), spec(std::move(wanted)), patience_(patience), cluster_(std::move(cluster)) {}

  const ports::World world;
  const Spec spec;

  Cluster cluster() const;
  // Changes the record, and saves it once the cluster has an id.
  void record(const std::function<void(Cluster&)>& change);
  const ClusterKeys& keys();
  ports::Agents& agents();
  ports::Kubernetes& kubernetes();

  // Repeats `attempt` until it returns "". Otherwise it returns what it is still waiting for, or throws an Error of
  // kind `unavailable` to the same effect. Any other Error ends the wait.
  void wait_for(const std::string& what, const std::function<std::string()>& attempt);
  // Ends the waits of other steps.
  void abandon() { abandoned_ = true; }

 private:
  const Duration patience_;
  std::atomic<bool> abandoned_ = false;
  mutable std::mutex mutex_;
  Cluster cluster_;
  std::optional<ClusterKeys> keys_;
  std::unique_ptr<ports::Agents> agents_;
  std::unique_ptr<ports::Kubernetes> kubernetes_;
};

}  // namespace slipway::engine

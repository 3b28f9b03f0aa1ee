#include "engine/operation.h"

#include <algorithm>

#include "base/error.h"

namespace slipway::engine {

Cluster Operation::cluster() const {
  const std::scoped_lock lock(mutex_);
  return cluster_;
}

void Operation::record(const std::function<void(Cluster&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(cluster_);
  cluster_.written_by = *Version::parse(slipway_version());
  if (!cluster_.id.empty()) world.store.save(cluster_);
}

const ClusterKeys& Operation::keys() {
  const std::scoped_lock lock(mutex_);
  if (!keys_) keys_ = world.store.keys();
  if (!keys_) {
    throw Error(ErrorKind::failed, "the store has no keys for cluster {}, and new ones are never made", cluster_.name);
  }
  return *keys_;
}

ports::Agents& Operation::agents() {
  const std::scoped_lock lock(mutex_);
  if (!agents_) agents_ = world.connector.agents(cluster_);
  return *agents_;
}

ports::Kubernetes& Operation::kubernetes() {
  const std::scoped_lock lock(mutex_);
  if (!kubernetes_) kubernetes_ = world.connector.kubernetes(cluster_);
  return *kubernetes_;
}

void Operation::wait_for(const std::string& what, const std::function<std::string()>& attempt) {
  const Duration began = world.clock.now();
  while (!abandoned_) {
    std::string awaited;
    try {
      awaited = attempt();
      if (awaited.empty()) return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable && error.kind() != ErrorKind::outcome_unknown) throw;
      awaited = error.what();
    }
    const Duration waited = world.clock.now() - began;
    if (waited >= patience_) {
      throw Error(ErrorKind::failed, "gave up waiting for {} after {}: {}", what, format_duration(patience_), awaited)
          .next("see `slipway status` and `slipway node logs`; the same command resumes, and --timeout waits longer");
    }
    world.clock.sleep(std::clamp<Duration>(waited / 40, 25ms, 1s));
  }
  throw Error(ErrorKind::cancelled, "stopped waiting for {}", what);
}

}  // namespace slipway::engine

#include "engine/operation.h"

#include <algorithm>

#include "base/trace.h"

namespace slipway::engine {

Cluster Operation::cluster() const {
  const std::scoped_lock lock(mutex_);
  return cluster_;
}

RosterEntry Operation::node(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const RosterEntry* entry = cluster_.find_node(name);
  if (entry == nullptr) throw Error(ErrorKind::failed, "{} is not in the roster", name);
  return *entry;
}

void Operation::record(const std::function<void(Cluster&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(cluster_);
  cluster_.written_by = *Version::parse(slipway_version());
  if (cluster_.id.empty()) return;
  approval->is_used = true;
  world.store.save(cluster_);
}

void Operation::amend(const std::function<void(Cluster&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(cluster_);
}

const ClusterKeys& Operation::keys() {
  const std::scoped_lock lock(mutex_);
  if (!keys_) keys_ = world.store.keys();
  if (!keys_) {
    throw Error(ErrorKind::failed, "the store has no keys for cluster {}, and new ones are never made", cluster_.name);
  }
  return *keys_;
}

// The keys are what counts: begin() makes the rest follow them if this is cut short.
void Operation::change_keys(ClusterKeys next) {
  ++next.generation;
  world.store.save(next);
  world.store.save(world.pki.observer(next));
  record([&](Cluster& cluster) { note_keys(cluster, next); });
  keys_ = std::move(next);
  agents_.reset();
  kubernetes_.reset();
  world.cleanup.renew_contexts();
}

Secret Operation::secret(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (!secrets_.contains(name)) secrets_.emplace(name, world.store.secret(name));
  return secrets_.at(name);
}

ports::Agents& Operation::agents() {
  world.store.fence();
  const std::scoped_lock lock(mutex_);
  if (!agents_) agents_ = world.connector.agents(cluster_);
  return *agents_;
}

ports::Kubernetes& Operation::kubernetes() {
  world.store.fence();
  const std::scoped_lock lock(mutex_);
  if (!kubernetes_) kubernetes_ = world.connector.kubernetes(cluster_);
  return *kubernetes_;
}

ports::Machines& Operation::machines() const {
  world.store.fence();
  return world.machines;
}

void Operation::stop_if_asked() const {
  if (world.clock.interrupted()) {
    throw Error(ErrorKind::cancelled, "interrupted at a safe point").next("the same command resumes");
  }
  if (abandoned_) throw Error(ErrorKind::cancelled, "another step has failed");
}

void Operation::wait_for(const std::string& what, const std::function<std::string()>& attempt, const Wait& wait) {
  const trace::Span span("waiting for", what);
  const Duration began = world.clock.now();
  const Duration limit = wait.limit.value_or(request.patience);
  while (true) {
    if (!wait.to_the_end) stop_if_asked();
    std::string awaited;
    try {
      awaited = attempt();
      if (awaited.empty()) return;
    } catch (const Error& error) {
      if (!is_passing(error)) throw;
      awaited = error.what();
    }
    const Duration waited = world.clock.now() - began;
    if (waited >= limit) {
      throw Error(ErrorKind::failed, "gave up waiting for {} after {}: {}", what, format_duration(limit), awaited)
          .next(fmt::format("see `slipway status` and `slipway node logs`; the same command resumes{}",
                            wait.limit ? "" : ", and --timeout waits longer"));
    }
    world.clock.sleep(std::clamp<Duration>(waited / 40, wait.pace, 1s));
  }
}

void Operation::retry(const std::string& what, const std::function<void()>& call, const Wait& wait) {
  wait_for(
      what,
      [&] {
        call();
        return std::string();
      },
      wait);
}

}  // namespace slipway::engine

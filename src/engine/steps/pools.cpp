#include "engine/steps/pools.h"

#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

void forget_host(Cluster& cluster, const std::string& node) {
  cluster.hosts.erase(node);
  cluster.headcount.hosts.erase(node);
}

}  // namespace

void lease_host(Operation& operation, const Step& step) {
  // An earlier writer's installation may have reached the node's last host after the plan was made.
  if (std::ranges::count(operation.world.pools.changes().held, step.target, &PoolLease::node) > 0)
    throw Error(ErrorKind::conflict, "it has a host after all").next("the same command goes on with that host");
  operation.world.pools.lease(step.target);
  const Host& host = operation.spec.headcount.hosts.at(step.target);
  operation.record([&](Cluster& cluster) { cluster.hosts[step.target] = cluster.headcount.hosts[step.target] = host; });
}

void wipe_host(Operation& operation, const Step& step) {
  operation.say(step.target, "wiping its host");
  operation.world.pools.wipe(step.target);
}

void return_host(Operation& operation, const Step& step) {
  if (operation.world.pools.give_back(step.target))
    operation.record([&](Cluster& cluster) { forget_host(cluster, step.target); });
}

void return_unused_hosts(const ports::World& world) {
  const PoolChanges pools = world.pools.changes();
  if (pools.held.empty() && pools.chosen.empty()) return;
  world.pools.note_nodes();
  const Cluster before = world.store.cluster().value_or(Cluster{});
  Cluster cluster = before;
  for (const PoolLease& lease : pools.held) {
    if (cluster.find_node(lease.node) == nullptr && world.pools.give_back(lease.node)) forget_host(cluster, lease.node);
  }
  for (const PoolLease& lease : pools.chosen) {
    if (cluster.find_node(lease.node) == nullptr) forget_host(cluster, lease.node);
  }
  if (cluster.hosts != before.hosts) world.store.save(cluster);
}

}  // namespace slipway::engine

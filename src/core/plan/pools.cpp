#include "core/plan/pools.h"

#include "core/plan/stages.h"

namespace slipway::plan {

void add_pool_steps(Plan& plan, const PoolChanges& pools) {
  const auto has_step = [&](const PoolLease& lease, std::initializer_list<Action> actions) {
    return std::ranges::any_of(plan.steps, [&](const Step& step) {
      return step.target == lease.node && std::ranges::count(actions, step.action) > 0;
    });
  };
  const auto is_made = [&](const PoolLease& lease) { return has_step(lease, {Action::enroll_node}); };
  const auto give_back = [](Stages& stages, const PoolLease& lease) {
    stages.add(Action::return_host, lease.node, fmt::format("give {} back to pool {}", lease.host, lease.pool));
  };

  Stages before;
  before.begin(kAllAtOnce);
  for (const PoolLease& lease : pools.stale) give_back(before, lease);
  before.begin();
  for (const PoolLease& lease : pools.chosen) {
    if (is_made(lease))
      before.add(Action::lease_host, lease.node, fmt::format("{} of pool {}", lease.host, lease.pool));
  }
  before.begin(kAllAtOnce);
  for (const auto* leases : {&pools.held, &pools.chosen}) {
    for (const PoolLease& lease : *leases) {
      if (lease.needs_wipe && is_made(lease))
        before.add(Action::wipe_host, lease.node, lease.host + " may still have a node that was given up on it");
    }
  }

  Stages after;
  after.begin(kAllAtOnce);
  for (const PoolLease& lease : pools.held) {
    if (has_step(lease, {Action::remove_node, Action::forget_node}) && !is_made(lease)) give_back(after, lease);
  }

  before.plan.append(plan.steps);
  before.plan.append(after.plan.steps);
  plan.steps = std::move(before.plan.steps);
}

}  // namespace slipway::plan

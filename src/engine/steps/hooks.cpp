// The operator's own programs, at points of an upgrade.
#include "core/plan/planner.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

void run(Operation& operation, const Hook& hook, const std::string& node) {
  const Cluster cluster = operation.cluster();
  operation.stop_if_asked();
  operation.world.store.fence();
  operation.say(node.empty() ? cluster.name : node, "running hook " + hook.name);
  try {
    operation.world.hooks.run(hook, {{"SLIPWAY_CLUSTER", cluster.name},
                                     {"SLIPWAY_HOOK", hook_points().at(static_cast<size_t>(hook.at))},
                                     {"SLIPWAY_NODE", node},
                                     {"SLIPWAY_FROM_VERSION", cluster.last_good()->assets.kubernetes().str()},
                                     {"SLIPWAY_TO_VERSION", operation.spec.kubernetes.version.str()}});
  } catch (const Error& error) {
    throw Error(ErrorKind::failed, "hook {} failed: {}", hook.name, error.what())
        .next("mend it; the same command then resumes with it");
  }
}

}  // namespace

void run_hook(Operation& operation, const Step& step) {
  const Hook& hook = *std::ranges::find(operation.spec.hooks, step.target, &Hook::name);
  if (hook.at == HookPoint::after_finish) wait_until_ready(operation, operation.cluster().roster);
  run(operation, hook, "");
  operation.record([&](Cluster& cluster) { cluster.hooks_done.push_back(plan::hook_key(hook, cluster)); });
}

void run_node_hooks(Operation& operation, HookPoint point, const std::string& node) {
  for (const Hook& hook : plan::hooks_at(operation.spec, operation.cluster(), point)) run(operation, hook, node);
}

}  // namespace slipway::engine

#include "engine/steps/drain.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

void set_cordon(Operation& operation, const std::string& node, ports::Cordon change, const Wait& wait = {}) {
  operation.retry(
      "the API", [&] { operation.kubernetes().cordon(node, change); }, wait);
}

// After a restart, no controller-manager leads for some seconds, and a pod evicted then would stay in its Services
// after it had stopped. With leader election turned off there is nothing to see, so the wait is bounded.
void await_controller_manager(Operation& operation) {
  const Duration began = operation.world.clock.now();
  std::optional<std::string> first;
  operation.wait_for(
      "the controller-manager",
      [&] {
        const std::string latest = operation.kubernetes().controller_heartbeat();
        if (!first) first = latest;
        return latest.empty() || latest != first || operation.world.clock.now() - began > 30s ? "" : "none leads";
      },
      {.pace = 100ms});
}

void evict_all(Operation& operation, const std::string& node) {
  operation.say(node, "draining");
  await_controller_manager(operation);
  try {
    operation.wait_for(
        "its pods to leave",
        [&] {
          const Strings staying = operation.kubernetes().evict(node);
          if (!staying.empty()) operation.say(node, "draining " + count_of(staying.size(), "pod"));
          return join(staying, "; ");
        },
        {.limit = operation.request.drain_timeout.value_or(operation.spec.rollout.drain_timeout), .pace = 250ms});
  } catch (Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    throw std::move(error).next("let those pods go, or raise rollout.drainTimeout; the same command then resumes");
  }
}

}  // namespace

// The node stays cordoned, whatever happens.
void drain_node(Operation& operation, const Step& step) {
  set_cordon(operation, step.target, ports::Cordon::on);
  evict_all(operation, step.target);
  operation.say(step.target, "drained");
}

void uncordon_node(Operation& operation, const Step& step) { set_cordon(operation, step.target, ports::Cordon::off); }

void release_node(Operation& operation, const Step& step) { end_turn(operation, step.target); }

void drain_for_a_turn(Operation& operation, const std::string& node) {
  if (operation.cluster().roster.size() == 1) return;
  try {
    set_cordon(operation, node, ports::Cordon::borrow);
    evict_all(operation, node);
  } catch (const Error&) {
    end_turn(operation, node);
    throw;
  }
}

void end_turn(Operation& operation, const std::string& node) {
  set_cordon(operation, node, ports::Cordon::give_back, kUndoing);
}

}  // namespace slipway::engine

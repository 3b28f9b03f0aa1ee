// The steps that restart a node's components, or its machine.
#include "core/plan/roll.h"
#include "core/render/blend.h"
#include "engine/observe.h"
#include "engine/steps/drain.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

void make_way_for_reboot(Operation& operation, const RosterEntry& node) {
  if (node.role != Role::controller) return;
  await_other_apiserver(operation, node);
  make_way_for_restart(operation, node);
}

// A controller's apiserver lets its clients go first, and its member does not lead.
void reboot_in_order(Operation& operation, const RosterEntry& node) {
  make_way_for_reboot(operation, node);
  operation.say(node.name, "rebooting");
  if (node.role == Role::controller) stop_components(operation, node, component::kApiAndItsClients, Trial::yes);
  try {
    operation.machines().reboot(node.name);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked || node.role != Role::controller) throw;
    try {
      put_back(operation, node);
    } catch (const Error&) {
      throw Error(error.kind(), "{}\nits apiserver was stopped for the reboot, and is still off", error.what())
          .next("once the machine runs, the same command or `slipway apply` starts it");
    }
    throw;
  }
  put_back(operation, node);
}

}  // namespace

void finish_interrupted_reboot(Operation& operation, const RosterEntry& node) {
  if (node.role != Role::controller) return;
  const NodeState state = state_of(operation, node);
  if (!state.previous || state.config != render::without(*state.previous, component::kApiAndItsClients)) return;
  operation.say(node.name, "starting what was stopped for its reboot");
  operation.retry("its agent", [&] { operation.agents().revert_config(node); });
}

void restart_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  operation.say(node.name, "restarting its components");
  operation.agents().restart(node, step.components);
  wait_until_ready(operation, {node}, Dns::not_needed);
}

void reboot_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  if (node.role == Role::controller && !operation.request.force) {
    const std::optional<NodeStatus> status = status_if_any(operation, node);
    const plan::Quorum quorum = survey_etcd(operation);
    if (plan::may_vote(quorum, node, status ? &*status : nullptr)) {
      if (status) return reboot_in_order(operation, node);
      if (const std::string refusal = quorum.refusal_to_restart(*quorum.member_of(node)); !refusal.empty())
        throw Error(ErrorKind::conflict, "it cannot reboot: {}", refusal);
    }
  }
  operation.say(node.name, "rebooting");
  operation.machines().reboot(node.name);
}

void roll_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  drain_for_a_turn(operation, node.name);
  // Before the command too, which may well restart something.
  make_way_for_reboot(operation, node);
  operation.say(node.name, "running the command");
  try {
    operation.world.progress.relay(
        node.name, operation.machines().run(node.name, operation.request.command, operation.request.patience));
  } catch (Error& error) {
    throw std::move(error).next(fmt::format(
        "it is left drained; the same command resumes with it, and `slipway node uncordon {}` lets it take pods again",
        node.name));
  }
  reboot_in_order(operation, node);
  prove(operation, node, render::components_due({}, state_of(operation, node).config.value()));
  end_turn(operation, node.name);
  operation.record([&](Cluster& cluster) { cluster.roll.value().rolled.push_back(node.id); });
  operation.say(node.name, "ready");
}

}  // namespace slipway::engine

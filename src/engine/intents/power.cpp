// Powering a cluster and its nodes off and on. Any other difference from the spec is for an apply to show and mend.
#include "core/plan/moves.h"
#include "core/plan/planner.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

// Why no amount of waiting would make the node Ready, or "".
std::string why_it_needs_an_apply(Operation& operation, const RosterEntry& node) {
  try {
    const NodeState state = operation.agents().state(node);
    if (plan::where_it_is(operation.spec, node, {.state = state}) != node) return "it has another address";
    if (node.role == Role::controller && state.config && state.config->era != operation.cluster().era)
      return "etcd was restored while it was away";
  } catch (const Error& error) {
    if (error.cause() == Cause::unknown_ca) return "it has missed a rotation of the CAs";
  }
  return "";
}

// Warns of those that need one, and returns whether there are any.
bool leave_for_apply(Operation& operation, const std::vector<RosterEntry>& nodes) {
  if (const auto restore = operation.cluster().rescue)
    throw Error(ErrorKind::failed, "the machines run, but {}", plan::unfinished(*restore));
  bool has_any = false;
  for (const RosterEntry& node : nodes) {
    const std::string reason = why_it_needs_an_apply(operation, node);
    if (reason.empty()) continue;
    has_any = true;
    operation.say(node.name, "running");
    operation.world.progress.warn(
        fmt::format("{} is not part of the cluster yet: {}; `slipway apply` takes it back", node.name, reason));
  }
  return has_any;
}

}  // namespace

void await_started(Operation& operation, const std::string& node, bool needs_dns) {
  const RosterEntry entry = operation.node(node);
  if (leave_for_apply(operation, {entry})) return;
  finish_interrupted_reboot(operation, entry);
  const Observed observed = operation.machines().observe();
  const auto is_running = [&](const RosterEntry& other) {
    const auto found = observed.nodes.find(other.name);
    return found != observed.nodes.end() && found->second.machine->running;
  };
  const Cluster cluster = operation.cluster();
  const std::vector<RosterEntry> controllers = cluster.serving_controllers();
  const size_t running = std::ranges::count_if(controllers, is_running);
  if (running <= controllers.size() / 2) {
    operation.say(node, "running");
    return operation.world.progress.warn(fmt::format("{} cannot be Ready yet: {} of {} running, and etcd needs {}",
                                                     node, running, count_of(controllers.size(), "controller"),
                                                     controllers.size() / 2 + 1));
  }
  // With other nodes off, CoreDNS may be on one of them.
  wait_until_ready(operation, {entry},
                   needs_dns && std::ranges::all_of(cluster.roster, is_running) ? Dns::needed : Dns::not_needed);
}

Proposal propose(Change& change, const intent::Start& wanted) {
  if (const Cluster cluster = change.cluster(); !cluster.created && wanted.node.empty()) {
    if (cluster.rescue) throw Error(ErrorKind::invalid, "{}", plan::unfinished(*cluster.rescue));
    Proposal proposal = propose(change, intent::Apply{});
    proposal.question.clear();
    return proposal;
  }
  const auto operation = change.open(change.request);
  const Cluster cluster = operation->cluster();
  operation->machines().preflight(operation->spec);
  Plan plan{{{Action::start_network, cluster.name, "if it is stopped"}}};
  for (const RosterEntry& node : cluster.roster) {
    if (wanted.node.empty() || node.name == wanted.node)
      plan.steps.push_back({.action = Action::start_machine,
                            .target = node.name,
                            .reason = "if it is stopped",
                            .stage = 1,
                            .width = 32});
  }
  return {.operation = operation, .plan = plan, .carry_out = [operation, plan, node = wanted.node] {
            execute(*operation, plan);
            if (!node.empty()) return await_started(*operation, node, true);
            // The API may not work without those.
            const std::vector<RosterEntry> roster = operation->cluster().roster;
            if (leave_for_apply(*operation, roster)) return;
            for (const RosterEntry& entry : roster) finish_interrupted_reboot(*operation, entry);
            wait_until_ready(*operation, roster);
          }};
}

Proposal propose(Change& change, const intent::Stop& wanted) {
  Request request = change.request;
  request.as_recorded = true;
  if (!change.world.machines.controls_power())
    throw Error(ErrorKind::invalid, "Slipway cannot bring a host's power back, so it does not cut it")
        .next("`slipway node reboot` restarts one");
  const Step step = wanted.node.empty()
                        ? Step{Action::stop_cluster, request.spec.name, "cut the power of every machine"}
                        : Step{Action::stop_machine, wanted.node, "cut its power"};
  return {change.open(request), {{step}}};
}

}  // namespace slipway::engine

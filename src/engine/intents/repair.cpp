// The healer's repairs.
#include "core/care/care.h"
#include "engine/intents/proposal.h"
#include "engine/intents/scope.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

// What an interrupted repair has left on a node that no longer needs one.
Plan plan_release(Operation& operation, const RosterEntry& node, const care::Node& object) {
  Plan plan;
  const bool is_borrowed = object.cordoned && !object.held;
  if (operation.agents().state(node).previous)
    plan.steps.push_back({Action::settle_node, node.name, "its repair was interrupted"});
  if (is_borrowed)
    plan.steps.push_back({Action::release_node, node.name, "it has recovered by itself, and may take pods again"});
  return plan;
}

}  // namespace

Proposal propose(Change& change, const intent::Repair& wanted) {
  const Task& task = wanted.task;
  const std::string& name = task.nodes.at(0);
  if (change.world.connector.is_paused()) throw Error(ErrorKind::invalid, "the cluster has been paused");
  const Cluster cluster = change.cluster();
  const RosterEntry* node = cluster.find_node(name);
  if (node == nullptr || node->id != task.node_id) {
    if (task.kind != task::kReplace) throw Error(ErrorKind::invalid, "{} has been replaced meanwhile", name);
    return propose_converging(plan_only(change, change.request, {name}));
  }

  Request request = change.request;
  const AutoHealSpec& rules = group_named(change.request.spec, task.group).auto_heal;
  if (task.kind != task::kReplace)
    request.patience = std::clamp<Duration>(rules.after, task.kind == task::kRestart ? 30s : 60s, 5min);
  const auto operation = change.open(request);
  const care::ClusterSnapshot snapshot = operation->kubernetes().snapshot(ports::SnapshotOf::volumes);
  // A replacement that has begun is finished.
  const bool has_begun =
      is_one_of(name, cluster.deleting) || (node->role == Role::controller && !cluster.etcd_members.contains(name));
  if (!has_begun && care::unhealthy_reason(snapshot, name, rules).empty()) {
    const Plan release = plan_release(*operation, *node, snapshot.nodes.at(name));
    if (release.steps.empty()) throw Error(ErrorKind::invalid, "{} has recovered by itself", name);
    return {operation, release};
  }

  if (task.kind == task::kRestart) {
    return {operation,
            {{{.action = Action::restart_node,
               .target = name,
               .reason = task.reason + ": restart " + join(component::kOfEveryNode, ", "),
               .components = component::kOfEveryNode}}}};
  }
  if (task.kind == task::kReboot) {
    Proposal proposal = propose_reboot(change, request, name);
    proposal.carry_out = [reboot = proposal.carry_out, own = proposal.operation, entry = *node] {
      reboot();
      finish_interrupted_reboot(*own, entry);
      wait_until_ready(*own, {entry}, Dns::not_needed);
    };
    return proposal;
  }
  // Even if its disk seems to be lost: that is for a person to say.
  if (const std::string volume = snapshot.volume_on(name); !volume.empty())
    throw Error(ErrorKind::invalid, "{} is not replaced: volume {} is on its disk", name, volume)
        .next("see `slipway node replace` and `node remove`");
  Proposal proposal = propose(change, intent::ReplaceNode{name});
  // This very machine, and no successor of it.
  proposal.named = {{Deletion::Kind::node, name, node->id}};
  return proposal;
}

}  // namespace slipway::engine

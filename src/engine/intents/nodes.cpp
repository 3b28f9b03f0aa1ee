// The intents that take one node out of service, or out of the cluster.
#include "engine/converge.h"
#include "engine/intents/proposal.h"
#include "engine/intents/scope.h"
#include "engine/observe.h"

namespace slipway::engine {
namespace {

// A silent host cannot be reset, so its node needs another.
void refuse_without_a_host(Operation& operation, const RosterEntry& node) {
  if (!operation.spec.lists_hosts() || is_one_of(node.name, operation.cluster().deleting) ||
      status_if_any(operation, node))
    return;
  try {
    operation.machines().run(node.name, {"true"}, 20s);
    return;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
  }
  const NodeGroup& group = group_named(operation.spec, node.group);
  if (!group.pool.empty() && operation.world.pools.has_spare_host(group)) return;
  throw Error(
      ErrorKind::invalid, "{} is not replaced: its host does not answer, and {}", node.name,
      group.pool.empty() ? "its group has no pool to draw another from" : "pool " + group.pool + " has no other")
      .next(fmt::format("bring the host back; or `slipway node remove {} --gone` gives it up", node.name));
}

}  // namespace

Proposal propose(Change& change, const intent::Drain& wanted) {
  Request request = change.request;
  request.drain_timeout = wanted.timeout;
  return {change.open(request), {{{Action::drain_node, wanted.node, "cordon it, and evict its pods", true}}}};
}

Proposal propose(Change& change, const intent::Uncordon& wanted) {
  return {change.open(change.request), {{{Action::uncordon_node, wanted.node, "let it take pods again"}}}};
}

Proposal propose(Change& change, const intent::RemoveNode& wanted) {
  Proposal proposal = propose_converging(plan_removal(change, wanted.node, {.gone = wanted.gone}));
  proposal.question = fmt::format("Apply these steps, and delete node {}?", wanted.node);
  proposal.named = nodes_named({wanted.node});
  return proposal;
}

Proposal propose(Change& change, const intent::ReplaceNode& wanted) {
  const std::string& name = wanted.node;
  if (!is_wanted(change.request.spec, name))
    throw Error(ErrorKind::invalid, "the spec does not list {}, so it would not be made again", name)
        .next("`slipway node remove` removes it");
  // An earlier run may have got as far as removing it.
  if (change.cluster().find_node(name) == nullptr) return propose_converging(plan_only(change, change.request, {name}));

  const Planned removal = plan_removal(change, name, {.to_replace = true, .gone = true});
  refuse_blockers(removal.plan);
  refuse_without_a_host(*removal.operation, removal.operation->node(name));
  refuse_blockers(plan_only(change, change.request, {name}).plan);
  Plan plan = removal.plan;
  plan.append(std::vector<Step>{{Action::create_machine, name, "then make a new node of the same name, and start it"}});
  return {removal.operation, plan, fmt::format("Apply these steps, and delete node {}?", name), nodes_named({name}),
          [&change, name] {
            // Planned again, since a pool's choice of hosts is that of the latest plan.
            const Planned again = plan_removal(change, name, {.to_replace = true, .gone = true});
            gather_assets(*again.operation);
            apply(*again.operation, again.plan);
            change_only(change, change.request, {name});
          }};
}

Proposal propose(Change& change, const intent::ResetHost& wanted) {
  const Cluster cluster = change.cluster();
  if (cluster.find_node(wanted.node) != nullptr) {
    if (!cluster.created)
      throw Error(ErrorKind::invalid, "cluster {} has never been ready", cluster.name)
          .next("finish it first, or destroy it");
    return propose(change, intent::RemoveNode{wanted.node});
  }
  Request request = change.request;
  request.as_recorded = true;
  Proposal proposal{.operation = change.open(request),
                    .question = fmt::format("Take all that Slipway made off the host of {}?", wanted.node),
                    .named = nodes_named({wanted.node})};
  if (change.world.cleanup.check_former_host(wanted.node))
    proposal.plan.steps = {{.action = Action::reset_host,
                            .target = wanted.node,
                            .reason = "it is no longer a node",
                            .deletions = proposal.named}};
  return proposal;
}

}  // namespace slipway::engine

#include "engine/intents/scope.h"

#include "engine/converge.h"

namespace slipway::engine {
namespace {

// Whether the step is more than bookkeeping.
bool changes_a_node(const Step& step) {
  return !step.components.empty() || step.deletes_node() || step.disruptive || step.action == Action::run_hook ||
         step.action == Action::forget_node;
}

Strings ill_or_missing(Operation& operation) {
  const Cluster cluster = operation.cluster();
  std::map<std::string, KubeNode> objects;
  operation.retry("the API", [&] { objects = operation.kubernetes().nodes(); }, {.limit = 10s, .pace = 250ms});
  Strings names;
  for (const RosterEntry& node : cluster.roster) {
    if (!objects[node.name].ready) names.push_back(node.name);
  }
  for (const WantedNode& node : wanted_nodes(operation.spec)) {
    if (cluster.find_node(node.name) == nullptr) names.push_back(node.name);
  }
  return names;
}

}  // namespace

void refuse_other_change(const Step& step) {
  throw Error(ErrorKind::invalid, "the cluster has other changes pending, such as {} {}", action_name(step.action),
              step.target)
      .next("apply its spec, or a corrected one, first");
}

Planned plan_only(const Change& change, Request request, const Strings& nodes) {
  request.options.skip_unreachable = true;
  Strings& skip = request.options.skip;
  for (const std::string& name : ill_or_missing(*change.open(request))) {
    if (!is_one_of(name, nodes)) skip.push_back(name);
  }
  const auto is_other_change = [&](const Step& step) { return changes_a_node(step) && !is_one_of(step.target, nodes); };
  Planned planned = plan_for(change, request);
  if (std::ranges::none_of(planned.plan.steps, is_other_change)) return planned;

  // A step that is no node's may go away with the workers that are skipped.
  const Cluster cluster = planned.operation->cluster();
  for (const Step& step : planned.plan.steps) {
    const RosterEntry* node = is_other_change(step) ? cluster.find_node(step.target) : nullptr;
    if (node != nullptr && node->role == Role::controller) refuse_other_change(step);
    if (node != nullptr) skip.push_back(node->name);
  }
  planned = plan_for(change, request);
  const auto other = std::ranges::find_if(planned.plan.steps, is_other_change);
  if (other != planned.plan.steps.end()) refuse_other_change(*other);
  return planned;
}

void change_only(const Change& change, const Request& request, const Strings& nodes) {
  const Planned planned = plan_only(change, request, nodes);
  refuse_blockers(planned.plan);
  // The headcount may have changed though no step is needed.
  if (planned.plan.steps.empty()) planned.operation->record([](Cluster&) {});
  apply(*planned.operation, planned.plan);
}

Planned plan_removal(const Change& change, const std::string& node, const PlanOptions& how) {
  const Cluster cluster = change.cluster();
  Request request{.spec = change.world.store.spec(cluster.revision),
                  .options = how,
                  .patience = change.request.patience,
                  .who = change.request.who};
  request.options.remove = node;
  request.options.skip_unreachable = true;
  request.options.delete_volumes = change.request.options.delete_volumes;
  return plan_for(change, request);
}

bool is_wanted(const Spec& spec, const std::string& node) {
  return std::ranges::count(wanted_nodes(spec), node, &WantedNode::name) > 0;
}

Deletions nodes_named(const Strings& names) {
  Deletions deletions;
  for (const std::string& name : names) deletions.push_back({Deletion::Kind::node, name});
  return deletions;
}

}  // namespace slipway::engine

// Changing how many nodes a group has, for a person or for the autoscaler.
#include "core/care/care.h"
#include "engine/converge.h"
#include "engine/intents/proposal.h"
#include "engine/intents/scope.h"
#include "engine/observe.h"

namespace slipway::engine {
namespace {

// Those of `nodes` that are to leave and cannot be drained.
Strings dead_among(Operation& operation, const Strings& nodes) {
  Strings dead;
  for (const RosterEntry& node : operation.cluster().roster) {
    if (is_one_of(node.name, nodes) && !is_wanted(operation.spec, node.name) && !status_if_any(operation, node))
      dead.push_back(node.name);
  }
  return dead;
}

void resize(const Change& change, const Request& request, const Strings& nodes, const Strings& dead) {
  for (const std::string& name : dead) {
    const Planned removal = plan_removal(change, name, {.gone = true});
    apply(*removal.operation, removal.plan);
  }
  change_only(change, request, nodes);
}

Proposal propose_resizing(const Change& change, const Request& request, const Strings& nodes) {
  const Planned planned = plan_only(change, request, nodes);
  const Strings dead = dead_among(*planned.operation, nodes);
  Plan plan = planned.plan;
  plan.steps.clear();
  for (const std::string& name : dead) {
    const Plan removal = plan_removal(change, name, {.gone = true}).plan;
    refuse_blockers(removal);
    plan.append(removal.steps);
  }
  plan.append(planned.plan.steps);
  return {planned.operation, plan, "Apply these steps?", nodes_named(nodes),
          [&change, request, nodes, dead] { resize(change, request, nodes, dead); }};
}

void refuse_to_shrink(Operation& operation, const Task& task) {
  const Cluster cluster = operation.cluster();
  const care::ClusterSnapshot snapshot = operation.kubernetes().snapshot(ports::SnapshotOf::workloads);
  for (const RosterEntry& node : cluster.roster) {
    if (!is_one_of(node.name, task.nodes) || is_one_of(node.name, cluster.deleting)) continue;
    const std::string obstacle =
        status_if_any(operation, node) ? care::obstacle_to_removal(snapshot, node.name) : "its agent does not answer";
    if (!obstacle.empty()) throw Error(ErrorKind::invalid, "{} stays: {}", node.name, obstacle);
  }
}

// Otherwise every later change would meet the same machine that cannot be made, or the same drain. Whatever serves
// stays.
void keep_what_works(const Change& change, const Task& task) {
  Request request = change.request;
  const auto operation = change.open(request);
  const Cluster cluster = operation->cluster();
  const care::ClusterSnapshot snapshot = operation->kubernetes().snapshot(ports::SnapshotOf::volumes);
  const bool has_grown = task.kind == task::kGrow;
  request.headcount = has_grown ? task.after : task.before;
  Strings dead;
  for (const std::string& name : task.nodes) {
    const RosterEntry* node = is_one_of(name, cluster.deleting) ? nullptr : cluster.find_node(name);
    if (node != nullptr &&
        (!has_grown || care::unhealthy_reason(snapshot, name, {}).empty() || !snapshot.volume_on(name).empty()))
      continue;
    std::erase(request.headcount->numbers.at(task.group), node_number(group_named(request.spec, task.group), name));
    if (node != nullptr && !status_if_any(*operation, *node)) dead.push_back(name);
  }
  resize(change, request, task.nodes, dead);
}

// Runs `action`, and if that fails, puts the group back in order before it passes the error on.
void or_keep_what_works(const Change& change, const Task& task, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked || error.kind() == ErrorKind::cancelled) throw;
    try {
      keep_what_works(change, task);
    } catch (const Error& second) {
      change.world.progress.warn(fmt::format("group {} was not put back as it was: {}", task.group, second.what()));
    }
    throw;
  }
}

}  // namespace

Proposal propose(Change& change, const intent::Resize& wanted) {
  const Cluster cluster = change.cluster();
  Request request = change.request;
  request.options.resizing = true;
  request.options.addons = cluster.history.back().outcome != Outcome::failed;
  try {
    return propose_resizing(change, request, wanted.nodes);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid || !wanted.fallback) throw;
    change.world.progress.warn(
        fmt::format("the resize starts from the last spec that was applied in full: {}", error.what()));
  }
  request.spec = *wanted.fallback;
  // With the programs that it had, and not any that the failed change chose.
  request.restores = cluster.last_good()->number;
  return propose_resizing(change, request, wanted.nodes);
}

Proposal propose(Change& change, const intent::Autoscale& wanted) {
  const Task& task = wanted.task;
  if (change.world.connector.is_paused()) throw Error(ErrorKind::invalid, "the cluster has been paused");
  const std::vector<int> now = numbers_of(change.request.spec, group_named(change.request.spec, task.group));
  const std::vector<int>& before = task.before.numbers.at(task.group);
  const std::vector<int>& after = task.after.numbers.at(task.group);
  const bool grows = task.kind == task::kGrow;
  if (!std::ranges::includes(now, grows ? before : after) || !std::ranges::includes(grows ? after : before, now))
    throw Error(ErrorKind::invalid, "group {} has been resized meanwhile", task.group);

  const auto operation = change.open(change.request);
  Request request = change.request;
  request.headcount = task.after;
  Proposal proposal{.operation = operation, .named = nodes_named(task.nodes)};
  std::function<void()> action = [&change, request, task] { change_only(change, request, task.nodes); };
  try {
    if (!grows) refuse_to_shrink(*operation, task);
    proposal.plan = plan_only(change, request, task.nodes).plan;
    refuse_blockers(proposal.plan);
  } catch (const Error& error) {
    // An interrupted run has changed the headcount, which must not stay as it is.
    if (error.kind() != ErrorKind::invalid || now == before) throw;
    proposal.plan = {.warnings = {fmt::format("group {} is put back in order: {}", task.group, error.what())}};
    action = [refusal = std::current_exception()] { std::rethrow_exception(refusal); };
  }
  proposal.carry_out = [&change, task, action] { or_keep_what_works(change, task, action); };
  return proposal;
}

}  // namespace slipway::engine

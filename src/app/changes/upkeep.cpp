#include "app/changes/upkeep.h"

#include <algorithm>

#include "app/changes/lifecycle.h"
#include "app/workspace/addons.h"
#include "app/workspace/pools.h"
#include "core/care/care.h"
#include "engine/engine.h"
#include "engine/steps/drain.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"

namespace slipway::app {
namespace {

struct Prepared {
  std::unique_ptr<engine::Operation> operation;
  Plan plan;
};

Prepared prepare(Workspace& workspace, const engine::Request& request) {
  Prepared made{engine::begin(workspace.world(), request)};
  made.plan = engine::make_plan(*made.operation);
  return made;
}

// Any other node that is ill or missing, and any other worker that has changes pending, is left for later.
Prepared prepare_only(Workspace& workspace, engine::Request request, const Strings& nodes) {
  const Cluster cluster = workspace.cluster();
  Strings& skip = request.options.skip;
  request.options.skip_unreachable = true;
  const Spec settled = engine::begin(workspace.world(), request)->spec;
  std::map<std::string, KubeNode> objects = workspace.api(cluster)->nodes();
  for (const RosterEntry& node : cluster.roster) {
    if (!objects[node.name].ready && !is_one_of(node.name, nodes)) skip.push_back(node.name);
  }
  for (const WantedNode& node : wanted_nodes(settled)) {
    if (cluster.find_node(node.name) == nullptr && !is_one_of(node.name, nodes)) skip.push_back(node.name);
  }
  for (const bool is_last : {false, true}) {
    Prepared made = prepare(workspace, request);
    const size_t skipped = skip.size();
    for (const Step& step : made.plan.steps) {
      const RosterEntry* node = cluster.find_node(step.target);
      if (!changes_a_node(step) || is_one_of(step.target, nodes)) continue;
      if (node != nullptr && node->role == Role::worker && !is_last) {
        skip.push_back(step.target);
      } else if (is_last || node != nullptr) {
        throw Error(ErrorKind::invalid, "the cluster has other changes pending, such as {} {}",
                    action_name(step.action), step.target)
            .next("apply its spec, or a corrected one, first");
      } else {
        // It may go away with the workers that are skipped.
        made.operation.reset();
      }
    }
    if (skip.size() == skipped && made.operation) return made;
  }
  throw Error(ErrorKind::failed, "no plan could be made");
}

void change_only(Workspace& workspace, const engine::Request& request, const Strings& nodes) {
  const Prepared made = prepare_only(workspace, request, nodes);
  engine::refuse_blockers(made.plan);
  // The headcount may have changed though no step is needed.
  if (made.plan.steps.empty()) made.operation->record([](Cluster&) {});
  engine::apply(*made.operation, made.plan);
}

void take_out(Workspace& workspace, engine::Request request, const std::string& node, bool to_replace) {
  request.spec = workspace.spec();
  request.headcount.reset();
  request.restores = 0;
  request.options = {.skip_unreachable = true, .remove = node, .to_replace = to_replace, .gone = true};
  const Prepared made = prepare(workspace, request);
  engine::apply(*made.operation, made.plan);
}

bool answers(Workspace& workspace, const RosterEntry& node) {
  try {
    return workspace.shared_agents().status(node), true;
  } catch (const Error&) {
    return false;
  }
}

void restart(Workspace& workspace, const engine::Request& request, const RosterEntry& node) {
  const auto operation = engine::begin(workspace.world(), request);
  operation->say(node.name, "restarting its components");
  with_context(node.name, [&] { workspace.shared_agents().restart(node, component::kOfEveryNode); });
  engine::wait_until_ready(*operation, {node}, engine::Dns::not_needed);
}

void reboot(Workspace& workspace, const engine::Request& request, const RosterEntry& node) {
  const auto operation = engine::begin(workspace.world(), request);
  const plan::Quorum quorum = engine::survey_etcd(*operation);
  if (const EtcdMember* member = quorum.member_of(node);
      member != nullptr && !quorum.refusal_to_restart(*member).empty())
    throw Error(ErrorKind::invalid, "{} cannot reboot: {}", node.name, quorum.refusal_to_restart(*member));
  operation->say(node.name, "rebooting");
  with_context(node.name, [&] { workspace.machines().reboot(node.name); });
  engine::wait_until_ready(*operation, {node}, engine::Dns::not_needed);
}

void refuse_to_replace(Workspace& workspace, const engine::Request& request, const RosterEntry& node,
                       const care::ClusterSnapshot& snapshot) {
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::invalid, "{} is not replaced: {}", node.name, why)
        .next("see `slipway node replace` and `node remove`");
  };
  const NodeGroup& group = group_named(request.spec, node.group);
  if (const std::string volume = snapshot.volume_on(node.name); !volume.empty())
    refuse(fmt::format("volume {} is on its disk", volume));
  if (std::ranges::count(wanted_nodes(request.spec), node.name, &WantedNode::name) == 0) refuse("it joined by a token");
  if (!is_one_of(node.name, workspace.cluster().deleting) && request.spec.lists_hosts() && !answers(workspace, node)) {
    if (group.hosts) refuse("its host does not answer, and its group has no pool to draw another from");
    if (!has_spare_host(workspace, group))
      refuse(fmt::format("its host does not answer, and pool {} has no other", group.pool));
  }
  engine::refuse_blockers(prepare_only(workspace, request, {node.name}).plan);
}

void repair(Workspace& workspace, engine::Request request, const Task& task) {
  const std::string& name = task.nodes.at(0);
  const Cluster cluster = workspace.cluster();
  const RosterEntry* node = cluster.find_node(name);
  if (node != nullptr && node->id == task.node_id) {
    const AutoHealSpec& rules = group_named(request.spec, task.group).auto_heal;
    const care::ClusterSnapshot snapshot = read_snapshot(workspace.api(cluster)->client(), task.kind == task::kReplace);
    // A replacement that has begun is finished.
    const bool has_begun =
        is_one_of(name, cluster.deleting) || (node->role == Role::controller && !cluster.etcd_members.contains(name));
    if (!has_begun && care::unhealthy_reason(snapshot, name, rules).empty()) {
      engine::end_turn(*engine::begin(workspace.world(), request), name);
      throw Error(ErrorKind::invalid, "{} has recovered by itself", name);
    }
    if (task.kind != task::kReplace) {
      request.patience = std::clamp<Duration>(rules.after, task.kind == task::kRestart ? 30s : 60s, 5min);
      return task.kind == task::kRestart ? restart(workspace, request, *node) : reboot(workspace, request, *node);
    }
    refuse_to_replace(workspace, request, *node, snapshot);
    take_out(workspace, request, name, true);
  }
  if (task.kind != task::kReplace) throw Error(ErrorKind::invalid, "{} has been replaced meanwhile", name);
  try {
    change_only(workspace, request, {name});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    throw Error(ErrorKind::failed, "{}", error.what()).next(error.next_step());
  }
}

void refuse_to_shrink(Workspace& workspace, const Task& task) {
  const Cluster cluster = workspace.cluster();
  const care::ClusterSnapshot snapshot = read_snapshot(workspace.api(cluster)->client(), true);
  for (const RosterEntry& node : cluster.roster) {
    if (!is_one_of(node.name, task.nodes) || is_one_of(node.name, cluster.deleting)) continue;
    const std::string obstacle =
        answers(workspace, node) ? care::obstacle_to_removal(snapshot, node.name) : "its agent does not answer";
    if (!obstacle.empty()) throw Error(ErrorKind::invalid, "{} stays: {}", node.name, obstacle);
  }
}

// Otherwise every later change would meet the same machine that cannot be made, or the same drain. Whatever serves
// stays.
void give_up(Workspace& workspace, engine::Request request, const Task& task) {
  const Cluster cluster = workspace.cluster();
  const care::ClusterSnapshot snapshot = read_snapshot(workspace.api(cluster)->client(), true);
  const NodeGroup& group = group_named(request.spec, task.group);
  const bool has_grown = task.kind == task::kGrow;
  Headcount kept = has_grown ? task.after : task.before;
  Strings dead;
  for (const std::string& name : task.nodes) {
    const RosterEntry* node = is_one_of(name, cluster.deleting) ? nullptr : cluster.find_node(name);
    if (node != nullptr &&
        (!has_grown || care::unhealthy_reason(snapshot, name, {}).empty() || !snapshot.volume_on(name).empty()))
      continue;
    std::erase(kept.numbers.at(task.group), node_number(group, name));
    if (node != nullptr && !answers(workspace, *node)) dead.push_back(name);
  }
  for (const std::string& name : dead) take_out(workspace, request, name, false);
  request.headcount = kept;
  change_only(workspace, request, task.nodes);
}

void rescale(Workspace& workspace, engine::Request request, const Task& task) {
  const std::vector<int> now = numbers_of(request.spec, group_named(request.spec, task.group));
  const auto [fewer, more] = std::minmax({task.before.numbers.at(task.group), task.after.numbers.at(task.group)},
                                         [](const auto& one, const auto& other) { return one.size() < other.size(); });
  if (!std::ranges::includes(now, fewer) || !std::ranges::includes(more, now))
    throw Error(ErrorKind::invalid, "group {} has been resized meanwhile", task.group);
  // A pod may have come, and got a volume, just before the cordon.
  request.before_deleting = [&](const std::string& node) {
    const std::string volume = read_snapshot(workspace.api(workspace.cluster())->client(), true).volume_on(node);
    if (!volume.empty()) throw Error(ErrorKind::failed, "it stays, since volume {} is on its disk", volume);
  };
  try {
    if (task.kind == task::kShrink) refuse_to_shrink(workspace, task);
    request.headcount = task.after;
    change_only(workspace, request, task.nodes);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked || error.kind() == ErrorKind::cancelled) throw;
    try {
      give_up(workspace, request, task);
    } catch (const Error& second) {
      workspace.progress.warn(fmt::format("group {} was not put back as it was: {}", task.group, second.what()));
    }
    throw;
  }
}

}  // namespace

care::ClusterSnapshot read_snapshot(kube::Client& client, bool with_pods) {
  care::ClusterSnapshot snapshot;
  client.list("/api/v1/nodes", [&](const Json& item) { snapshot.add_node(item); });
  if (!with_pods) return snapshot;
  client.list("/api/v1/pods", [&](const Json& item) { snapshot.add_pod(item); });
  client.list("/apis/policy/v1/poddisruptionbudgets", [&](const Json& item) { snapshot.add_budget(item); });
  client.list("/api/v1/persistentvolumes", [&](const Json& item) { snapshot.add_volume(item); });
  return snapshot;
}

bool changes_a_node(const Step& step) {
  return !step.components.empty() || step.deletes || step.disruptive || step.action == Action::run_hook ||
         step.action == Action::forget_node;
}

void perform_task(Workspace& workspace, const engine::Request& request, const Task& task) {
  if (addon_overview(workspace).pause) throw Error(ErrorKind::invalid, "the cluster has been paused");
  is_one_of(task.kind, task::kRepairs) ? repair(workspace, request, task) : rescale(workspace, request, task);
}

void resize(Workspace& workspace, engine::Request request, const std::vector<Spec>& specs, const Strings& nodes) {
  const Cluster cluster = workspace.cluster();
  request.options.addons = cluster.history.back().outcome != Outcome::failed;
  for (const Spec& spec : specs) {
    request.spec = spec;
    // With the programs that it had, and not any that the failed change chose.
    if (&spec != &specs.front()) request.restores = cluster.last_good()->number;
    try {
      request.spec = prepare_only(workspace, request, nodes).operation->spec;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid || &spec == &specs.back()) throw;
      workspace.progress.warn(
          fmt::format("the resize starts from the last spec that was applied in full: {}", error.what()));
      continue;
    }
    const std::vector<WantedNode> wanted = wanted_nodes(request.spec);
    for (const RosterEntry& node : cluster.roster) {
      const bool leaves = is_one_of(node.name, nodes) && std::ranges::count(wanted, node.name, &WantedNode::name) == 0;
      if (leaves && !answers(workspace, node)) take_out(workspace, request, node.name, false);
    }
    return change_only(workspace, request, nodes);
  }
}

}  // namespace slipway::app

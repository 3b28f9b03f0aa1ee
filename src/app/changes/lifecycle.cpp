#include "app/changes/lifecycle.h"

#include <algorithm>

#include "app/access/kubeconfig.h"
#include "app/workspace/pools.h"
#include "base/error.h"
#include "core/plan/moves.h"
#include "core/plan/planner.h"
#include "engine/engine.h"
#include "engine/execute.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "providers/ssh/provider.h"

namespace slipway::app {

namespace {

// Warns of those that no amount of waiting would make Ready, and returns whether there are any.
bool leave_for_apply(engine::Operation& operation, const std::vector<RosterEntry>& nodes) {
  const Cluster cluster = operation.cluster();
  if (cluster.rescue) throw Error(ErrorKind::failed, "the machines run, but {}", plan::unfinished(*cluster.rescue));
  const auto needs_apply = [&](const RosterEntry& node) {
    std::string reason;
    try {
      const NodeState state = operation.agents().state(node);
      if (node.role == Role::controller && state.config && state.config->era != cluster.era)
        reason = "etcd was founded anew while it was away";
      if (plan::where_it_is(operation.spec, node, {.state = state}) != node) reason = "it has another address";
    } catch (const Error& error) {
      if (engine::is_distrust(error.what())) reason = "it has missed a rotation of the authorities";
    }
    if (reason.empty()) return false;
    operation.say(node.name, "running");
    operation.world.progress.warn(
        fmt::format("{} is not part of the cluster yet: {}; `slipway apply` takes it back", node.name, reason));
    return true;
  };
  return std::ranges::count_if(nodes, needs_apply) > 0;
}

}  // namespace

void start_cluster(Workspace& workspace, Duration patience) {
  const auto operation = engine::begin(workspace.world(), {.spec = workspace.spec(), .patience = patience});
  const Cluster cluster = operation->cluster();
  if (!cluster.created) return engine::apply(*operation, engine::make_plan(*operation));
  // Only power: any other difference from the spec is for `apply` to show and mend.
  workspace.machines().preflight(operation->spec);
  Plan plan{{{Action::start_network, cluster.name}}};
  for (const RosterEntry& node : cluster.roster)
    plan.steps.push_back({.action = Action::start_machine, .target = node.name, .stage = 1, .width = 32});
  engine::execute(*operation, plan);
  renew_contexts(workspace);
  // The API may not work without them.
  if (!leave_for_apply(*operation, cluster.roster)) engine::wait_until_ready(*operation, cluster.roster);
}

void start_node(Workspace& workspace, const RosterEntry& node, Duration patience) {
  const auto operation = engine::begin(workspace.world(), {.spec = workspace.spec(), .patience = patience});
  workspace.machines().preflight(operation->spec);
  engine::execute(*operation, {{{Action::start_network, workspace.name}}});
  renew_contexts(workspace);
  engine::execute(*operation, {{{Action::start_machine, node.name}}});

  if (leave_for_apply(*operation, {node})) return;
  const Observed observed = workspace.machines().observe();
  const auto is_running = [&](const RosterEntry& entry) {
    const auto found = observed.nodes.find(entry.name);
    return found != observed.nodes.end() && found->second.machine->running;
  };
  const Cluster cluster = operation->cluster();
  const std::vector<RosterEntry> controllers = cluster.serving_controllers();
  const size_t running = std::ranges::count_if(controllers, is_running);
  if (running <= controllers.size() / 2) {
    workspace.progress.update(node.name, "running");
    return workspace.progress.warn(fmt::format("{} cannot be Ready yet: {} of {} running, and etcd needs {}", node.name,
                                               running, count_of(controllers.size(), "controller"),
                                               controllers.size() / 2 + 1));
  }
  // With other nodes off, CoreDNS may be on one of them.
  engine::wait_until_ready(
      *operation, {node},
      std::ranges::all_of(cluster.roster, is_running) ? engine::Dns::needed : engine::Dns::not_needed);
}

void reboot_node(Workspace& workspace, const RosterEntry& node, Duration patience, bool at_any_cost) {
  if (!workspace.on_hosts()) {
    workspace.machines().stop(node.name);
    return start_node(workspace, node, patience);
  }
  const auto operation = engine::begin(workspace.world(), {.spec = workspace.spec(), .patience = patience});
  const plan::Quorum quorum = engine::survey_etcd(*operation);
  const EtcdMember* member = quorum.member_of(node);
  // A silent agent says nothing of its etcd.
  const auto is_known_down = [&] {
    try {
      return operation->agents().status(node), !member->healthy;
    } catch (const Error&) {
      return false;
    }
  };
  if (member != nullptr && !at_any_cost && !is_known_down() && !quorum.refusal_to_restart(*member).empty()) {
    throw Error(ErrorKind::invalid, "{} cannot reboot: {}", node.name, quorum.refusal_to_restart(*member))
        .next("bring the other controllers back first, or add --force");
  }
  operation->say(node.name, "rebooting");
  with_context(node.name, [&] { workspace.machines().reboot(node.name); });
  engine::wait_until_ready(*operation, {node}, engine::Dns::not_needed);
}

void reset_former_node(Workspace& workspace, const std::string& name) {
  auto* hosts = dynamic_cast<ssh::Provider*>(&workspace.machines());
  if (hosts == nullptr || workspace.in_cloud()) return void(workspace.node(name));
  const Cluster cluster = workspace.cluster();
  bool is_known = cluster.hosts.contains(name);
  for (auto entry = cluster.history.rbegin(); entry != cluster.history.rend() && !is_known; ++entry) {
    const std::map<std::string, Host> listed = hosts_of(workspace.store.spec(entry->number));
    is_known = listed.contains(name);
    if (is_known) hosts->remember(listed.at(name));
  }
  if (!is_known) return void(workspace.node(name));
  with_context(name, [&] {
    const auto record = hosts->record_on(name);
    if (!record) return;
    if (record->cluster_id != cluster.id || record->machine.name != name)
      throw Error(ErrorKind::invalid, "its host is now node {} of cluster {} (id {})", record->machine.name,
                  record->cluster_name, record->cluster_id);
    // A store that was put back from a copy may not know a node that serves.
    const bool was_removed = !record->installed || is_one_of(node_id(hosts->public_key(name)), cluster.tombstones);
    if (!was_removed && cluster.created && workspace.api(cluster)->nodes().contains(name))
      throw Error(ErrorKind::invalid, "it is part of the cluster, but not in this store's roster")
          .next("`slipway apply` takes it back in");
    hosts->destroy(name);
  });
}

void destroy_cluster(Workspace& workspace, const Strings& skip) {
  // Written down first, since afterwards there may be no controller to ask.
  if (!workspace.joined().empty()) workspace.store.save(workspace.cluster());
  const Cluster cluster = workspace.cluster();
  workspace.store.journal("begin", "destroy", cluster.name);
  std::mutex recording;
  const auto note = [&](const std::string& node) {
    const std::scoped_lock lock(recording);
    Cluster record = workspace.cluster();
    record.deleting.push_back(node);
    workspace.store.save(record);
  };
  for (const std::string& warning : workspace.machines().destroy_all(skip, note)) workspace.progress.warn(warning);
  try {
    remove_contexts(cluster);
  } catch (const Error& error) {
    workspace.progress.warn(fmt::format("context {} was left in place: {}", context_name(cluster.name), error.what()));
  }
  if (workspace.on_hosts()) return_all_hosts(workspace, skip);
  workspace.store.erase();
}

void make_bare_machines(Workspace& workspace, const Spec& spec) {
  const auto operation = engine::begin(workspace.world(), {spec});
  Plan plan = engine::make_plan(*operation);
  std::erase_if(plan.steps, [](const Step& step) { return step.action >= Action::enroll_node; });
  workspace.machines().preflight(spec);
  engine::execute(*operation, plan);
  workspace.machines().stage("", workspace.assets.files(spec, operation->cluster().assets.value(), std::nullopt));
}

}  // namespace slipway::app

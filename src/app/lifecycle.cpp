#include "app/lifecycle.h"

#include <algorithm>

#include "app/kubeconfig.h"
#include "base/error.h"
#include "engine/engine.h"
#include "engine/execute.h"
#include "engine/readiness.h"

namespace slipway::app {

void start_cluster(Workspace& workspace, Duration patience) {
  const auto operation = engine::begin(workspace.world(), {.spec = workspace.spec(), .patience = patience});
  const Cluster cluster = operation->cluster();
  if (!cluster.created) return engine::apply(*operation, engine::make_plan(*operation));
  // Only power: any other difference from the spec is for `apply` to show and mend.
  workspace.machines.preflight(operation->spec);
  Plan plan{{{Action::start_network, cluster.name}}};
  for (const RosterEntry& node : cluster.roster)
    plan.steps.push_back({.action = Action::start_machine, .target = node.name, .stage = 1, .width = 32});
  engine::execute(*operation, plan);
  engine::wait_until_ready(*operation, cluster.roster);
}

void start_node(Workspace& workspace, const RosterEntry& node, Duration patience) {
  const auto operation = engine::begin(workspace.world(), {.spec = workspace.spec(), .patience = patience});
  workspace.machines.preflight(operation->spec);
  workspace.machines.start_network();
  engine::execute(*operation, {{{Action::start_machine, node.name}}});

  const Observed observed = workspace.machines.observe();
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

void destroy_cluster(Workspace& workspace) {
  const Cluster cluster = workspace.cluster();
  workspace.store.journal("begin", "destroy", cluster.name);
  workspace.machines.destroy_all();
  try {
    remove_contexts(cluster);
  } catch (const Error& error) {
    workspace.progress.warn(fmt::format("context {} was left in place: {}", context_name(cluster.name), error.what()));
  }
  workspace.store.erase();
}

void make_bare_machines(Workspace& workspace, const Spec& spec) {
  const auto operation = engine::begin(workspace.world(), {spec});
  Plan plan = engine::make_plan(*operation);
  std::erase_if(plan.steps, [](const Step& step) { return step.action >= Action::enroll_node; });
  workspace.machines.preflight(spec);
  engine::execute(*operation, plan);
  workspace.machines.stage("", workspace.assets.files(spec, operation->cluster().assets.value()));
}

}  // namespace slipway::app

// The steps that change what one node runs.
#include "core/render/node.h"
#include "core/plan/planner.h"
#include "core/render/blend.h"
#include "engine/steps/drain.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

void await_dns(Operation& operation, const RosterEntry& node, bool was_drained) {
  try {
    operation.retry("DNS", [&] { operation.agents().check_dns(node); }, {.to_the_end = true});
  } catch (const Error&) {
    // Pods may have arrived meanwhile, and going back needs a drain as much as going forward did.
    if (was_drained) drain_for_a_turn(operation, node.name);
    throw;
  }
}

}  // namespace

void load_images(Operation& operation, const RosterEntry& node) {
  Cluster cluster = operation.cluster();
  add_loaded_images(cluster, operation.world.connector.unrecorded_images());
  const std::vector<Image>& images = cluster.loaded_images;
  if (images.empty()) return;
  operation.say(node.name, "loading " + count_of(images.size(), "image archive"));
  deliver(operation, node, {component::kContainerd}, Trial::no);
  for (const Image& image : images) {
    try {
      // Local machines share the folder that it was staged in.
      if (operation.spec.on_hosts()) operation.machines().stage(node.name, operation.world.assets.loaded(image));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::conflict) throw;
      operation.world.progress.warn(
          fmt::format("{} lacks {}: {}; run `slipway image load` again", node.name, image.reference, error.what()));
      continue;
    }
    operation.retry("containerd", [&] { operation.agents().load_image(node, image.sha256); });
  }
}

void stage_assets(Operation& operation, const Step& step) {
  operation.say(step.target, "verifying programs and flags");
  const Cluster cluster = operation.cluster();
  const NodeConfig config = render::node_config(operation.spec, cluster, operation.node(step.target));
  stage_for(operation, config);
  operation.retry("its agent", [&] { operation.agents().rehearse(config); });
  operation.say(step.target, "verified");
}

void upgrade_agent(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  operation.say(node.name, "replacing its agent");
  const ports::StagedFile program = operation.world.assets.agent();
  operation.machines().stage(node.name, {program});
  operation.wait_for("the new agent",
                     [&]() -> std::string {
                       const NodeState state = operation.agents().state(node);
                       if (state.agent_build == program.sha256)
                         return state.config && state.status.components.empty() ? "it has not taken over" : "";
                       operation.agents().upgrade(node, program.sha256);
                       return "the old one still answers";
                     },
                     {.pace = 100ms});
  operation.machines().set_agent(program);
  operation.say(node.name, "updated");
}

void configure_node(Operation& operation, const Step& step) {
  operation.say(step.target, "configuring");
  deliver(operation, operation.node(step.target), step.components, Trial::no);
}

void settle_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  operation.say(node.name, "checking its interrupted change");
  const NodeState state = state_of(operation, node);
  operation.plan_is_stale = true;
  if (!state.previous) return;
  // Only a roll puts fewer components on trial, and that is always to be undone.
  if (state.config->components.size() >= state.previous->components.size()) {
    try {
      prove(operation, node, render::components_due(state.previous, *state.config));
      return operation.retry("its agent", [&] { operation.agents().keep_config(node); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::failed) throw;
      operation.world.progress.warn(
          fmt::format("the interrupted change of {} does not work: {}", node.name, error.what()));
    }
  }
  if (!put_back(operation, node)) operation.retry("its agent", [&] { operation.agents().keep_config(node); });
}

void update_apiserver(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  await_other_apiserver(operation, node);
  try_out(operation, node, step.components);
}

void update_control_plane(Operation& operation, const Step& step) {
  try_out(operation, operation.node(step.target), step.components);
}

void update_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  const std::optional<NodeConfig> config = state_of(operation, node).config;
  const bool in_service = config && config->find(component::kKubelet) != nullptr;
  if (in_service && !step.components.empty()) {
    run_node_hooks(operation, HookPoint::before_node, node.name);
    if (!plan::hooks_at(operation.spec, operation.cluster(), HookPoint::after_node).empty()) {
      operation.record([&](Cluster& cluster) {
        if (!is_one_of(node.name, cluster.hooks_owed)) cluster.hooks_owed.push_back(node.name);
      });
    }
  }

  if (!in_service) load_images(operation, node);
  if (step.disruptive) drain_for_a_turn(operation, node.name);
  try {
    // DNS comes after the cordon is lifted, since CoreDNS may have nowhere else to run.
    if (!step.components.empty()) {
      try_out(operation, node, step.components, [&] {
        end_turn(operation, node.name);
        await_dns(operation, node, step.disruptive);
      });
    }
  } catch (const Error&) {
    end_turn(operation, node.name);
    throw;
  }
  if (step.components.empty()) end_turn(operation, node.name);

  if (!is_one_of(node.name, operation.cluster().hooks_owed)) return;
  run_node_hooks(operation, HookPoint::after_node, node.name);
  operation.record([&](Cluster& cluster) { std::erase(cluster.hooks_owed, node.name); });
}

}  // namespace slipway::engine

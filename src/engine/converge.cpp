#include "engine/converge.h"

#include "base/trace.h"
#include "core/render/node.h"
#include "engine/addons.h"
#include "engine/change.h"
#include "engine/execute.h"
#include "engine/planning.h"
#include "engine/revisions.h"
#include "engine/steps/readiness.h"
#include "engine/steps/trial.h"

namespace slipway::engine {
namespace {

constexpr int kMostRounds = 6;

void forget_former_hosts(Operation& operation) {
  const std::map<std::string, Host> listed = hosts_of(operation.spec);
  operation.record([&](Cluster& cluster) {
    std::erase_if(cluster.hosts, [&](const auto& host) {
      return !listed.contains(host.first) && cluster.find_node(host.first) == nullptr;
    });
  });
}

// Whatever has become of an apply, a backup has to say so.
void copy_store(Operation& operation, bool all_should_answer) {
  if (!operation.cluster().created || operation.spec.is_existing()) return;
  const trace::Span span("copying the store");
  for (const std::string& failure : operation.world.connector.copy_store()) {
    if (all_should_answer)
      operation.world.progress.warn("a controller's copy of the store was not renewed: " + failure);
  }
}

void converge(Operation& operation, const Plan& approved) {
  Plan plan = approved;
  const bool has_addon_steps = std::erase_if(plan.steps, [](const Step& step) { return step.is_for_addon(); }) > 0;
  std::set<std::string> may_disrupt;
  for (const Step& step : plan.steps) {
    if (step.disruptive || step.deletes_node() || step.action == Action::settle_node ||
        step.action == Action::forget_node || step.action == Action::enforce_policies)
      may_disrupt.insert(step.target);
  }
  const bool had_steps = !approved.steps.empty();
  // One of them may be what keeps the cluster from being ready.
  const bool addons_lead = has_addon_steps && plan.steps.empty() && operation.cluster().created;
  if (addons_lead) converge_addons(operation);
  if (!addons_lead && network_goes_first(operation, approved)) converge_network(operation, approved);
  for (int round = 0; !plan.steps.empty(); ++round) {
    if (round == kMostRounds) {
      throw Error(ErrorKind::failed, "{} keeps needing {}: {}", plan.steps[0].target, action_name(plan.steps[0].action),
                  plan.steps[0].reason)
          .next("something else is changing it");
    }
    const int generation = operation.cluster().keys.generation;
    const std::vector<RosterEntry> before = operation.cluster().roster;
    execute(operation, plan);
    const Cluster cluster = operation.cluster();
    if (cluster.keys.generation != generation) round = -1;
    // Each node is replaced once, so this too comes to an end.
    for (const Step& step : plan.steps) {
      const auto old = std::ranges::find(before, step.target, &RosterEntry::name);
      if (step.action != Action::replace_node || !is_one_of(old->id, cluster.tombstones)) continue;
      may_disrupt.erase(step.target);
      round = -1;
    }
    plan = plan_again(operation, may_disrupt);
  }
  if (!operation.request.options.remove.empty()) return;

  std::vector<RosterEntry> nodes = operation.cluster().roster;
  const std::set<std::string> left_alone(plan.left_alone.begin(), plan.left_alone.end());
  std::erase_if(nodes, [&](const RosterEntry& node) {
    return left_alone.contains(node.name) || is_one_of(node.name, operation.request.options.skip);
  });
  if (!addons_lead) converge_network(operation, approved);
  wait_until_ready(operation, nodes);
  if (had_steps) forget_former_hosts(operation);
  if (!had_steps && operation.cluster().created) return;
  if (has_addon_steps && !addons_lead) {
    // Whatever becomes of them, it is a cluster that can be changed.
    if (!operation.cluster().created) operation.record([](Cluster& cluster) { cluster.created = true; });
    converge_addons(operation);
  }
  set_outcome(operation,
              left_alone.empty() && !leaves_addons_in_doubt(operation) ? Outcome::applied : Outcome::partial);
  if (!operation.cluster().created) operation.record([](Cluster& cluster) { cluster.created = true; });
}

}  // namespace

void gather_assets(Operation& operation) {
  operation.say(operation.spec.name, "verifying programs and images");
  const Cluster cluster = operation.cluster();
  // What is only an ingredient, such as the binary in CoreDNS's image, is on no node and is not needed.
  std::set<std::string> paths;
  for (const NodeGroup& group : operation.spec.node_groups) {
    RosterEntry like = cluster.roster.front();
    like.group = group.name;
    like.role = group.role;
    paths.merge(staged_paths(render::node_config(operation.spec, cluster, like)));
  }
  operation.world.assets.files(operation.spec, cluster.assets.value(), paths);
}

void apply(Operation& operation, const Plan& approved) {
  refuse_blockers(approved);
  operation.approval->check(approved);
  if (!approved.steps.empty()) {
    operation.machines().preflight(operation.spec);
    // A key or a secret that is wrong must show before anything is touched.
    if (!operation.spec.is_existing()) secrets_for(operation, Role::controller);
    const bool makes_nodes = approved.has(Action::enroll_node) || approved.has(Action::replace_node);
    if (makes_nodes && operation.cluster().created && std::ranges::any_of(approved.steps, &Step::deletes_node))
      gather_assets(operation);
    if (!is_recorded(operation)) {
      add_revision(operation);
    } else if (operation.request.options.addons && !operation.request.options.restoring) {
      note_another_attempt(operation);
    }
    copy_store(operation, false);
  }
  try {
    converge(operation, approved);
  } catch (const Error& error) {
    const bool is_verdict = error.kind() != ErrorKind::locked && error.kind() != ErrorKind::cancelled;
    if (is_verdict && operation.request.options.remove.empty()) set_outcome(operation, Outcome::failed);
    if (is_verdict) copy_store(operation, false);
    throw;
  }
  copy_store(operation, approved.left_alone.empty());
}

}  // namespace slipway::engine

#include "engine/planning.h"

#include "base/trace.h"
#include "core/model/addons.h"
#include "core/plan/planner.h"
#include "core/plan/pools.h"
#include "engine/addons.h"
#include "engine/foresight.h"
#include "engine/node_traits.h"
#include "engine/observe.h"
#include "engine/revisions.h"
#include "engine/volumes.h"

namespace slipway::engine {
namespace {

// Against the last good spec, since nodes may be anywhere between that and this one; and against the latest, for what a
// failed attempt may have left.
std::vector<plan::Change> changes_of(Operation& operation, const Cluster& cluster) {
  std::vector<plan::Change> all;
  const Revision* good = cluster.last_good();
  if (good == nullptr) return all;
  for (const int revision : std::set{good->number, cluster.revision}) {
    for (plan::Change& change : plan::changes(operation.world.store.spec(revision), operation.spec)) {
      if (std::ranges::count(all, change.field, &plan::Change::field) == 0) all.push_back(std::move(change));
    }
  }
  if (cluster.secret_stamps.empty()) return all;
  const StringMap earlier = operation.world.store.cluster().value().secret_stamps;
  for (const auto& [name, stamp] : cluster.secret_stamps) {
    const bool is_for_nodes = name == operation.spec.http_proxy.secret || name == operation.spec.backup.secret ||
                              std::ranges::count(operation.spec.registries, name, &Registry::secret) > 0;
    if (!is_for_nodes || !earlier.contains(name) || earlier.at(name) == stamp) continue;
    all.push_back({name == operation.spec.http_proxy.secret ? "httpProxy.credentials"
                   : name == operation.spec.backup.secret   ? "backup.credentials"
                                                            : "registries.credentials",
                   "secret " + name, "its new value"});
  }
  return all;
}

bool has_accepted_versions(const Operation& operation, const Cluster& cluster) {
  const auto same = [&](const Revision* revision) {
    return revision != nullptr &&
           std::ranges::all_of(Strings{component::kApiserver, component::kEtcd}, [&](const std::string& name) {
             return revision->assets.program(name).version == cluster.assets->program(name).version;
           });
  };
  return cluster.created && !cluster.existing &&
         (operation.request.restores != 0 || same(cluster.last_good()) || same(&cluster.history.back()));
}

Plan plan_from(Operation& operation, const Observed& observed) {
  const Cluster cluster = operation.cluster();
  const PlanOptions& options = operation.request.options;
  ports::Assets& assets = operation.world.assets;
  Plan plan = plan::make_plan({operation.spec, cluster, observed, options, changes_of(operation, cluster),
                               is_recorded(operation), has_accepted_versions(operation, cluster),
                               assets.source(operation.spec), options.upgrade_agents ? assets.agent().sha256 : ""});
  plan::add_pool_steps(plan, operation.world.pools.changes());
  return plan;
}

// The way to the nodes may be just what the change to the cloud mends: the bastion, or the ranges that may log in.
std::optional<Plan> plan_the_way_in(Operation& operation, const Observed& observed) {
  const bool any_answers =
      std::ranges::any_of(observed.nodes, [](const auto& node) { return node.second.state.has_value(); });
  if (!operation.spec.in_cloud() || operation.cluster().roster.empty() || any_answers) return std::nullopt;
  Plan plan;
  survey_new_machines(operation, plan);
  plan.warnings.emplace_back("no node answers, so the rest is planned once the cloud has changed");
  return plan.steps.empty() ? std::nullopt : std::optional(plan);
}

}  // namespace

Plan make_plan(Operation& operation) {
  const trace::Span span("planning");
  if (operation.spec.is_existing()) operation.world.connector.existing();
  const Observed observed = observe(operation);
  const Strings of_traits = refresh_traits(operation, observed);
  const std::optional<Plan> way_in = plan_the_way_in(operation, observed);
  Plan plan = way_in ? *way_in : plan_from(operation, observed);
  if (!way_in) survey_new_machines(operation, plan);
  check_settings(operation, plan);
  plan_local_volumes(operation, plan, observed);
  plan_addons(operation, plan);
  if (operation.spec.network.plugin == NetworkPlugin::none && network_addon(operation.spec).empty() &&
      !operation.cluster().created)
    plan.warnings.emplace_back("no node will be Ready until you install a pod network, as an add-on named network can");
  if (!operation.spec.is_existing() && operation.cluster().created && observed.network_running &&
      observed.objects.empty())
    plan.warnings.emplace_back("no Nodes could be read from the API, so what is amiss in the API is not in this plan");
  if (operation.spec.network.plugin == NetworkPlugin::builtin && !observed.objects.empty() &&
      !operation.cluster().enforces_policies && !observed.unenforced_policies)
    plan.warnings.emplace_back("the NetworkPolicies could not be read, so their enforcement is not in this plan");
  if (operation.spec.network.plugin == NetworkPlugin::flannel && !operation.cluster().created &&
      ignores_policies(operation.spec, operation.cluster()))
    plan.warnings.emplace_back("Flannel enforces no NetworkPolicy: the API accepts them, and they have no effect");
  for (const Strings& more :
       {of_traits, cautions(operation, plan, observed), operation.world.assets.warnings(operation.spec)}) {
    plan.warnings.insert(plan.warnings.end(), more.begin(), more.end());
  }
  return plan;
}

// An agent that has just restarted a loop may miss one question.
Plan plan_again(Operation& operation, const std::set<std::string>& may_disrupt) {
  Plan plan;
  operation.wait_for("the nodes to answer",
                     [&] {
                       const Observed observed = observe(operation);
                       suit_old_agents(operation, observed);
                       plan = plan_from(operation, observed);
                       return join(plan.blockers, "; ");
                     },
                     {.limit = 20s, .pace = 250ms});
  std::erase_if(plan.steps, [&](const Step& step) {
    // Policies start to apply only by a plan that listed them.
    return step.action == Action::record_spec ||
           (step.action == Action::enforce_policies && !may_disrupt.contains(step.target));
  });
  for (const Step& step : plan.steps) {
    const bool is_surge = step.action == Action::remove_node && !step.deletes_node();
    const bool is_drastic = (step.disruptive && !is_surge) || step.deletes_node() || step.action == Action::forget_node;
    if (!is_drastic || may_disrupt.contains(step.target)) continue;
    throw Error(ErrorKind::conflict, "the cluster has changed since the plan was made: {} now needs {}", step.target,
                action_name(step.action))
        .next("run the command again to see and approve the new plan");
  }
  return plan;
}

}  // namespace slipway::engine

#include "engine/addons.h"

#include <span>

#include "core/model/addons.h"
#include "core/plan/planner.h"
#include "engine/execute.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

constexpr int kMostAddonRounds = 3;

Plan survey(Operation& operation) {
  return operation.world.connector.addons().plan(operation.spec, operation.cluster(), operation.request.options);
}

// How many of these steps of add-ons lead up to the pod network's. Every other add-on waits for that one.
ptrdiff_t network_steps(const Spec& spec, const std::vector<Step>& steps) {
  const std::string name = network_addon(spec);
  const auto step = std::ranges::find_if(
      steps, [&](const Step& other) { return other.action == Action::apply_addon && other.target == name; });
  return step == steps.end() ? 0 : step - steps.begin() + 1;
}

bool crosses_none(Operation& operation) {
  const Cluster cluster = operation.cluster();
  const auto is_none = [](const Spec& spec) { return spec.network.service_proxy == ServiceProxy::none; };
  if (network_addon(operation.spec).empty() || cluster.last_good() == nullptr) return false;
  // A failed attempt may have got part of the way.
  return std::ranges::any_of(cluster.history, [&](const Revision& revision) {
    return revision.number >= cluster.last_good()->number &&
           is_none(operation.world.store.spec(revision.number)) != is_none(operation.spec);
  });
}

bool drops_kube_proxy(Operation& operation) {
  return operation.spec.network.service_proxy == ServiceProxy::none && crosses_none(operation);
}

void apply_in_rounds(Operation& operation, bool only_network) {
  if (!operation.cluster().has_addons) operation.record([](Cluster& cluster) { cluster.has_addons = true; });
  for (int round = 0;; ++round) {
    Plan plan;
    operation.wait_for("the API",
                       [&] {
                         plan = survey(operation);
                         return join(plan.left_alone, "; ");
                       },
                       {.pace = 1s});
    if (only_network) plan.steps.resize(network_steps(operation.spec, plan.steps));
    if (plan.steps.empty()) return;
    if (round == kMostAddonRounds) {
      const Step& step = plan.steps.front();
      throw Error(ErrorKind::failed, "add-on {} keeps changing:\n{}", step.target, join(step.details, "\n"))
          .next("if a controller sets those fields, name it in the add-on's yieldTo");
    }
    execute(operation, plan);
  }
}

}  // namespace

bool network_goes_first(Operation& operation, const Plan& plan) {
  const ptrdiff_t count = network_steps(operation.spec, plan.steps);
  // No node passes its gate on a broken network. A step has details only if the API answered.
  const bool is_mended = operation.request.restores != 0 && count > 0 && !plan.steps[count - 1].details.empty();
  return drops_kube_proxy(operation) || (is_mended && !crosses_none(operation));
}

void plan_addons(Operation& operation, Plan& plan) {
  const Cluster cluster = operation.cluster();
  const PlanOptions& options = operation.request.options;
  if (!options.addons || !plan.blockers.empty()) return;
  if (operation.spec.addons.empty() && !cluster.has_addons && options.purge.empty()) return;
  if (!plan.left_alone.empty() && !drops_kube_proxy(operation) &&
      (plan::is_upgrading(cluster) || crosses_none(operation))) {
    plan.warnings.emplace_back("add-ons stay as they are until every node has had its turn");
    return;
  }
  const Plan more = survey(operation);
  if (!more.steps.empty())
    std::erase_if(plan.steps, [](const Step& step) { return step.action == Action::record_spec; });
  const std::vector<Step> own = std::exchange(plan.steps, {});
  const size_t early = network_goes_first(operation, more) ? network_steps(operation.spec, more.steps) : 0;
  plan.append(std::span(more.steps).first(early));
  plan.append(own);
  plan.append(std::span(more.steps).subspan(early));
  plan.warnings.insert(plan.warnings.end(), more.warnings.begin(), more.warnings.end());
  // A dry run was judged by the apiservers and the webhooks as they are before these steps.
  const bool may_be_mended = std::ranges::any_of(own, [](const Step& step) {
    return step.action == Action::update_apiserver || step.action == Action::forget_node ||
           step.action == Action::start_machine || step.action == Action::settle_node;
  });
  Strings& notes = may_be_mended ? plan.warnings : plan.blockers;
  notes.insert(notes.end(), more.blockers.begin(), more.blockers.end());
}

void converge_network(Operation& operation, const Plan& approved) {
  if (network_steps(operation.spec, approved.steps) > 0) apply_in_rounds(operation, true);
}

void converge_addons(Operation& operation) { apply_in_rounds(operation, false); }

bool leaves_addons_in_doubt(Operation& operation) {
  const Cluster cluster = operation.cluster();
  const PlanOptions& options = operation.request.options;
  const Revision& latest = cluster.history.back();
  const bool has_failed =
      latest.outcome == Outcome::failed || (latest.outcome == Outcome::unfinished && !latest.earlier.empty());
  if (!cluster.has_addons || options.addons) return false;
  return options.restoring ? cluster.restore_to_finish() == nullptr && latest.outcome != Outcome::applied : has_failed;
}

ports::Pacing pacing_for(Operation& operation, const std::string& subject, const Wait& wait) {
  const auto wait_for = [&operation, wait](const std::string& what, const std::function<std::string()>& attempt) {
    operation.wait_for(
        what,
        [&] {
          operation.world.store.fence();
          return attempt();
        },
        wait);
  };
  const auto say = [&operation, subject](const std::string& activity) {
    if (!subject.empty()) operation.say(subject, activity);
  };
  return {wait_for, say};
}

void change_addon(Operation& operation, const Step& step) {
  Wait wait{.pace = 100ms};
  const auto addon = std::ranges::find(operation.spec.addons, step.target, &AddonSpec::name);
  if (addon != operation.spec.addons.end() && addon->timeout > 0s) wait.limit = addon->timeout;
  operation.world.connector.addons().perform(step, pacing_for(operation, "add-on " + step.target, wait));
}

}  // namespace slipway::engine

#include "engine/foresight.h"

#include <algorithm>

#include "core/render/node.h"

namespace slipway::engine {

void check_settings(Operation& operation, Plan& plan) {
  // A repair, a restore or a rollback uses a spec that was accepted once, and has to go ahead.
  const Request& request = operation.request;
  if (operation.spec.is_existing() || !request.options.addons || request.options.restoring || request.restores != 0)
    return;
  const Cluster cluster = operation.cluster();
  const Revision* good = cluster.last_good();
  const auto running = good != nullptr ? std::optional(operation.world.store.spec(good->number)) : std::nullopt;
  const Plan found = operation.world.assets.check_settings(operation.spec, cluster, running);
  plan.blockers.insert(plan.blockers.end(), found.blockers.begin(), found.blockers.end());
  plan.warnings.insert(plan.warnings.end(), found.warnings.begin(), found.warnings.end());
}

Strings stranded_pods(Operation& operation, const Plan& plan) {
  const Cluster cluster = operation.cluster();
  // A lone node is not drained, unless others join it first.
  if (cluster.roster.size() < 2 && std::ranges::count(plan.steps, Action::enroll_node, &Step::action) == 0) return {};
  ports::Drains drains;
  for (const Step& step : plan.steps) {
    const std::string& name = step.target;
    const RosterEntry* node = cluster.find_node(name);
    if (step.disruptive && node != nullptr && !is_one_of(name, drains.drained)) {
      drains.drained.push_back(name);
      if (step.action == Action::remove_node) drains.removed.push_back(name);
    }
    if (step.action != Action::label_node) continue;
    const NodeGroup* group =
        node != nullptr ? &group_named(operation.spec, node->group) : group_of(operation.spec, name);
    const Marks wanted = render::marks(operation.spec, *group);
    const auto makes_it = [&](const Step& other) {
      return other.action == Action::enroll_node && other.target == name;
    };
    if (std::ranges::any_of(plan.steps, makes_it)) {
      drains.added[name] = wanted;
    } else {
      drains.relabelled[name] = {cluster.marks.contains(name) ? cluster.marks.at(name) : Marks{}, wanted};
    }
  }
  if (drains.drained.empty()) return {};
  try {
    return operation.kubernetes().stranded_pods(drains);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    return {fmt::format("whether the drained pods have somewhere to go could not be checked: {}", error.what())};
  }
}

}  // namespace slipway::engine

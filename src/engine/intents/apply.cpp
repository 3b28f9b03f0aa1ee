// The intents that bring a cluster to a spec.
#include "core/plan/changes.h"
#include "engine/converge.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/planning.h"

namespace slipway::engine {

Planned plan_for(const Change& change, Request request) {
  Planned planned{change.open(std::move(request))};
  planned.plan = make_plan(*planned.operation);
  return planned;
}

Proposal propose_converging(const Planned& planned) {
  Deletions purged;
  for (const std::string& name : planned.operation->request.options.purge)
    purged.push_back({Deletion::Kind::addon, name});
  return {planned.operation, planned.plan, "Apply these steps?", purged,
          [planned] { apply(*planned.operation, planned.plan); }};
}

Proposal propose(Change& change, const intent::Apply&) { return propose_converging(plan_for(change, change.request)); }

Proposal propose(Change& change, const intent::Rollback&) {
  change.result.rolled_back_to = change.request.restores;
  const Cluster cluster = change.cluster();
  if (cluster.rescue) return propose_rollback_by_restore(change, "");
  try {
    return with_context(fmt::format("revision {}", change.request.restores),
                        [&] { return propose(change, intent::Apply{}); });
  } catch (const plan::NeedsRestore& refusal) {
    return propose_rollback_by_restore(change, refusal.what());
  }
}

Proposal propose(Change& change, const intent::BareMachines&) {
  Planned planned = plan_for(change, change.request);
  std::vector<Step>& steps = planned.plan.steps;
  steps.erase(std::ranges::find(steps, Action::enroll_node, &Step::action), steps.end());
  return {.operation = planned.operation, .plan = planned.plan, .carry_out = [planned] {
            Operation& operation = *planned.operation;
            operation.machines().preflight(operation.spec);
            execute(operation, planned.plan);
            operation.machines().stage(
                "", operation.world.assets.files(operation.spec, operation.cluster().assets.value(), std::nullopt));
          }};
}

}  // namespace slipway::engine

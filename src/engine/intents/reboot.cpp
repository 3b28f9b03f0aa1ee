// Rebooting one node, and rolling many.
#include "base/encoding.h"
#include "base/json.h"
#include "core/plan/roll.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/observe.h"
#include "engine/revisions.h"

namespace slipway::engine {
namespace {

// Settling an interrupted change ends a plan, and the next one goes on from there.
void execute_when_settled(Operation& operation, const Plan& approved, const std::function<Plan()>& plan_again) {
  execute(operation, approved);
  if (!operation.plan_is_stale) return;
  const Plan rest = plan_again();
  refuse_blockers(rest);
  execute(operation, rest);
  if (operation.plan_is_stale) throw Error(ErrorKind::failed, "an interrupted change could not be settled");
}

// The command itself may hold a password, so it is not stored.
std::string digest_of(const Request& request) {
  return sha256_hex(compact(Json::array({request.command, request.options.only})));
}

Plan plan_rest_of_roll(Operation& operation) {
  const Cluster cluster = operation.cluster();
  const bool resumes = cluster.roll && cluster.roll->digest == digest_of(operation.request);
  return plan::plan_roll(operation.spec, cluster, observe(operation), operation.request.options,
                         resumes ? cluster.roll->rolled : Strings{});
}

void roll(Operation& operation, const Plan& approved) {
  const Request& request = operation.request;
  const std::string now = operation.world.clock.timestamp();
  operation.record([&](Cluster& cluster) {
    if (!cluster.roll || cluster.roll->digest != digest_of(request)) cluster.roll = {digest_of(request)};
    std::vector<Attempt>& rolls = cluster.history.back().rolls;
    if (rolls.size() == kMostAttempts) rolls.erase(rolls.begin() + 1);
    rolls.push_back(
        {now, request.who,
         prefixed(request.options.only.empty() ? "roll of the nodes" : "roll of group " + request.options.only,
                  request.message)});
  });
  const auto end = [&](Outcome outcome) {
    operation.record([&](Cluster& cluster) {
      cluster.history.back().rolls.back().outcome = outcome;
      if (outcome != Outcome::failed) cluster.roll.reset();
    });
  };
  try {
    execute_when_settled(operation, approved, [&] { return plan_rest_of_roll(operation); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::locked && error.kind() != ErrorKind::cancelled) end(Outcome::failed);
    throw;
  }
  end(request.options.skip.empty() ? Outcome::applied : Outcome::partial);
}

}  // namespace

Proposal propose(Change& change, const intent::Roll& wanted) {
  Request request = change.request;
  request.command = wanted.command;
  const auto operation = change.open(request);
  Plan plan = plan_rest_of_roll(*operation);
  for (std::string& caution : cautions(*operation, plan, {})) plan.warnings.push_back(std::move(caution));
  for (const Step& step : plan.steps) {
    if (step.action == Action::roll_node) change.result.rolled.push_back(step.target);
  }
  return {.operation = operation, .plan = plan, .question = "Apply these steps?", .carry_out = [operation, plan] {
            roll(*operation, plan);
          }};
}

Proposal propose_reboot(const Change& change, Request request, const std::string& node) {
  const auto operation = change.open(std::move(request));
  const auto make_plan = [operation, node] {
    return plan::plan_reboot(operation->cluster(), observe(*operation, AskApi::no), operation->node(node),
                             operation->request.force);
  };
  const Plan plan = make_plan();
  operation->machines().preflight(operation->spec);
  return {
      .operation = operation, .plan = plan, .carry_out = [=] { execute_when_settled(*operation, plan, make_plan); }};
}

Proposal propose(Change& change, const intent::Reboot& wanted) {
  Request request = change.request;
  request.force = wanted.force;
  Proposal proposal = propose_reboot(change, request, wanted.node);
  proposal.carry_out = [reboot = proposal.carry_out, operation = proposal.operation, node = wanted.node] {
    reboot();
    await_started(*operation, node, !operation->spec.on_hosts());
  };
  return proposal;
}

}  // namespace slipway::engine

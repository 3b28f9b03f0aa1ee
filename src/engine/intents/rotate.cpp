// Replacing keys and certificates.
#include "core/plan/planner.h"
#include "engine/converge.h"
#include "engine/execute.h"
#include "engine/intents/proposal.h"
#include "engine/intents/scope.h"
#include "engine/planning.h"

namespace slipway::engine {
namespace {

Strings subjects_in_use(Strings subjects, const Spec& spec) {
  if (spec.security.encryption == Encryption::none) std::erase(subjects, subject::kEncryption);
  if (!subjects.empty()) return subjects;
  throw Error(ErrorKind::invalid, "cluster {} does not encrypt its Secrets", spec.name)
      .next("set security.encryption, and apply that");
}

// A rotation restarts what it must, and must do no more than that.
void refuse_more_than_a_rotation(const Cluster& cluster, const Plan& plan) {
  refuse_blockers(plan);
  const Outcome outcome = cluster.history.back().outcome;
  if (outcome == Outcome::failed || outcome == Outcome::unfinished)
    throw Error(ErrorKind::invalid, "revision {} is not applied in full", cluster.revision)
        .next("finish it, or roll it back, first");
  for (const std::string& name : plan.left_alone) {
    if (const RosterEntry* node = cluster.find_node(name); node != nullptr && node->role == Role::controller)
      throw Error(ErrorKind::invalid, "a rotation needs every controller, and {} is away", name)
          .next("bring it back, or remove it");
  }
  for (const Step& step : plan.steps) {
    if (step.disruptive || step.deletes_node() || step.action == Action::create_machine ||
        step.action == Action::forget_node)
      refuse_other_change(step);
  }
}

Strings effects_of(const Rotation& rotation) {
  Strings notes;
  const bool restarts_pods = rotation.covers(subject::kAuthorities) || rotation.covers(subject::kServiceAccount);
  if (restarts_pods || rotation.covers(subject::kEncryption))
    notes.emplace_back("the components that hold the keys restart in turn, up to three times; no node is drained");
  if (restarts_pods) notes.emplace_back("pods that use the API must restart before the old keys are retired");
  if (rotation.covers(subject::kAuthorities))
    notes.emplace_back("every kubeconfig and join token that has been handed out stops working");
  if (rotation.covers(subject::kBackupKey))
    notes.emplace_back(
        "the backup key that you have kept opens neither new backups nor the controllers' copy of the store");
  return notes;
}

}  // namespace

Proposal propose(Change& change, const intent::Rotate& wanted) {
  Request request = change.request;
  request.options.rotating = request.options.skip_unreachable = true;
  request.rotate = subjects_in_use(wanted.subjects, request.spec);
  request.restart_pods = wanted.restart_pods;
  request.force = wanted.force;
  const auto operation = change.open(request);
  const Cluster cluster = operation->cluster();
  const Rotation rotation = cluster.keys.rotation.value_or(Rotation{request.rotate});
  const std::string what = describe_subjects(rotation.subjects);
  // `all` goes on with an earlier `all`, which may be of a release that had fewer keys to replace.
  const bool is_all_again = request.rotate.size() > 1 && rotation.subjects.size() > 1;
  if (!is_all_again &&
      !std::ranges::all_of(request.rotate, [&](const std::string& name) { return rotation.covers(name); })) {
    throw Error(ErrorKind::invalid, "the rotation of {} is not finished", what)
        .next(fmt::format("`{}` goes on with it", plan::command_for(rotation)));
  }
  const Plan pending = make_plan(*operation);
  refuse_more_than_a_rotation(cluster, pending);
  change.result.rotated = rotation.subjects;

  Proposal proposal = propose_converging({operation, pending});
  proposal.question =
      fmt::format("{} {} of cluster {}?", cluster.keys.rotation ? "Go on replacing" : "Replace", what, cluster.name);
  for (const std::string& effect : effects_of(rotation)) proposal.plan.warnings.push_back(effect);
  if (cluster.keys.rotation) return proposal;
  const Plan start{{{Action::start_rotation, cluster.name,
                     what + ": make new ones, have every node accept them, switch, and retire the old"}}};
  proposal.plan.steps = start.steps;
  proposal.plan.append(pending.steps);
  proposal.carry_out = [operation, start] {
    execute(*operation, start);
    apply(*operation, make_plan(*operation));
  };
  return proposal;
}

}  // namespace slipway::engine

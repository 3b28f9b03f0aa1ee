// rotate.
#include "app/access/kubeconfig.h"
#include "base/error.h"
#include "base/json.h"
#include "core/plan/planner.h"
#include "engine/engine.h"
#include "engine/steps/rotation.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

Strings subjects_of(const Arguments& arguments, const Spec& spec) {
  Strings subjects = arguments.text("WHAT") == "all" ? subject::kAll : Strings{arguments.text("WHAT")};
  if (spec.security.encryption == Encryption::none) std::erase(subjects, subject::kEncryption);
  if (!subjects.empty()) return subjects;
  throw Error(ErrorKind::invalid, "cluster {} does not encrypt its Secrets", spec.name)
      .next("set security.encryption, and apply that");
}

// A rotation restarts what it must, and must do no more than that.
void refuse_other_work(const Cluster& cluster, const Plan& plan) {
  engine::refuse_blockers(plan);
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
    if (!step.disruptive && !step.deletes && step.action != Action::create_machine &&
        step.action != Action::forget_node)
      continue;
    throw Error(ErrorKind::invalid, "the cluster has other changes pending, such as {} {}", action_name(step.action),
                step.target)
        .next("apply those first");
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
  return notes;
}

int rotate(const Arguments& arguments) {
  Target target(arguments);
  app::Workspace& workspace = target.workspace;
  workspace.lock("rotate");
  engine::Request request = request_from(arguments, workspace.spec());
  request.options.rotating = request.options.skip_unreachable = true;
  request.restart_pods = arguments.has("restart-pods");
  request.force = arguments.has("force");
  request.keys_changed = [&] {
    try {
      app::renew_contexts(workspace);
    } catch (const Error& error) {
      target.progress.warn(
          fmt::format("context {} was not renewed: {}", app::context_name(workspace.name), error.what()));
    }
  };
  const auto operation = engine::begin(workspace.world(), request);
  const Cluster cluster = operation->cluster();
  const Rotation wanted{subjects_of(arguments, request.spec)};
  const Rotation rotation = cluster.keys.rotation.value_or(wanted);
  const std::string what = describe_subjects(rotation.subjects);
  if (!std::ranges::all_of(wanted.subjects, [&](const std::string& name) { return rotation.covers(name); })) {
    throw Error(ErrorKind::invalid, "the rotation of {} is not finished", what)
        .next(fmt::format("`{}` goes on with it", plan::command_for(rotation)));
  }

  Plan steps = engine::make_plan(*operation);
  refuse_other_work(cluster, steps);
  Strings notes = effects_of(rotation);
  notes.insert(notes.end(), steps.warnings.begin(), steps.warnings.end());
  approve_notes(
      arguments, target, notes,
      fmt::format("{} {} of cluster {}?", cluster.keys.rotation ? "Go on replacing" : "Replace", what, cluster.name));
  if (!cluster.keys.rotation) {
    engine::start_rotation(*operation, rotation);
    steps = engine::make_plan(*operation);
  }
  engine::apply(*operation, steps);
  target.progress.finish();
  print_result(
      arguments, {{"name", cluster.name}, {"rotated", rotation.subjects}},
      fmt::format("Replaced {} of cluster {} in {}.{}\n", what, cluster.name, seconds(target.progress.elapsed()),
                  rotation.covers(subject::kAuthorities) ? " `slipway kubeconfig` prints new credentials." : ""));
  return 0;
}

}  // namespace

std::vector<Command> rotate_commands() {
  Strings choices = subject::kAll;
  choices.emplace_back("all");
  return {{"rotate",
           "Replace keys or certificates, with the API serving throughout",
           {{"WHAT", "Which", Takes::text, true, false, choices},
            {"--restart-pods", "Roll the workloads whose pods may hold the old keys", Takes::nothing},
            {"--force", "Retire the old keys though pods or absent workers still hold them", Takes::nothing},
            skip_option(),
            timeout_option()},
           rotate}};
}

}  // namespace slipway::cli

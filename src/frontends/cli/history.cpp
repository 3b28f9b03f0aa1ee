// history, rollback and unlock.
#include "app/changes/rescue.h"
#include "base/json.h"
#include "core/plan/changes.h"
#include "core/spec/dump.h"
#include "engine/engine.h"
#include "engine/revisions.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

std::optional<int> named_revision(const Arguments& arguments) {
  if (!arguments.has("REVISION")) return std::nullopt;
  const auto number = parse_integer(trim(arguments.text("REVISION")));
  if (number && *number >= 1 && *number <= 1'000'000'000) return static_cast<int>(*number);
  throw Error(ErrorKind::invalid, "a revision is a number from 1 up, not \"{}\"", arguments.text("REVISION"))
      .next("`slipway history` lists them");
}

int history(const Arguments& arguments) {
  const std::optional<int> named = named_revision(arguments);
  Target target(arguments);
  const Cluster cluster = target.workspace.cluster();
  if (named) {
    if (*named > cluster.revision)
      throw Error(ErrorKind::invalid, "cluster {} has no revision {}; its latest is {}", cluster.name, *named,
                  cluster.revision);
    print_document(arguments, spec::to_json(target.workspace.store.spec(*named)));
    return 0;
  }
  Json revisions = Json::array();
  std::vector<Strings> rows = {{"REVISION", "TIME", "WHO", "KUBERNETES", "OUTCOME", "MESSAGE"}};
  for (const Revision& entry : cluster.history) {
    const std::string version = entry.assets.kubernetes().str();
    const std::string outcome(outcome_name(entry.outcome));
    rows.push_back({std::to_string(entry.number), entry.time, entry.who, version, outcome, entry.message});
    revisions.push_back({{"revision", entry.number},
                         {"time", entry.time},
                         {"who", entry.who},
                         {"kubernetes", version},
                         {"outcome", outcome},
                         {"message", entry.message}});
  }
  print_result(arguments, revisions, table(rows));
  return 0;
}

// Back a minor, where the data may have moved on.
int rollback_by_restore(const Arguments& arguments, Target& target, const engine::Request& request,
                        const std::string& refusal) {
  const Cluster cluster = target.workspace.cluster();
  const auto backup = app::backup_for_rollback(target.workspace, engine::rollback_target(cluster, request.restores));
  if (!backup) {
    throw Error(ErrorKind::invalid, "{}\nno controller has a backup from before the upgrade", refusal)
        .next("`slipway restore BACKUP -f SPEC` takes one from elsewhere");
  }
  const std::string& time = backup->contents.manifest.time;
  const auto consent = [&](Strings notes, const std::string& question) {
    if (arguments.has("yes") && !arguments.has("discard-writes")) {
      throw Error(ErrorKind::invalid,
                  "{}\nbackup {} has the data from before the upgrade, but every write since {} would be lost", refusal,
                  backup->name, time)
          .next("add --discard-writes");
    }
    notes.insert(notes.begin(), refusal);
    approve_notes(arguments, target, notes, question);
  };
  app::restore(target.workspace, request, *backup, "slipway rollback", consent);
  target.progress.finish();
  print_ready(arguments, target, {{"restoredTo", time}},
              fmt::format("It runs the spec of revision {}, with the data as it was at {}.\n", request.restores, time));
  return 0;
}

int rollback(const Arguments& arguments) {
  const std::optional<int> named = named_revision(arguments);
  Target target(arguments);
  target.workspace.lock("rollback");
  const int number = engine::rollback_target(target.workspace.cluster(), named).number;
  engine::Request request = whole_request_from(arguments, target.workspace.store.spec(number));
  target.workspace.use_spec(request.spec);
  request.restores = number;
  request.message =
      fmt::format("rollback to revision {}{}{}", number, request.message.empty() ? "" : ": ", request.message);

  std::unique_ptr<engine::Operation> operation;
  if (const auto rescue = target.workspace.cluster().rescue; rescue && rescue->command == "slipway rollback")
    return rollback_by_restore(arguments, target, request, "the rollback did not finish");
  Plan steps;
  try {
    with_context(fmt::format("revision {}", number), [&] {
      operation = engine::begin(target.workspace.world(), request);
      steps = engine::make_plan(*operation);
    });
  } catch (const plan::NeedsRestore& refusal) {
    return rollback_by_restore(arguments, target, request, refusal.what());
  }
  approve(arguments, target, steps, Consent::ask);
  engine::apply(*operation, steps);
  target.progress.finish();
  print_ready(arguments, target, plan_json(steps),
              fmt::format("It runs the spec of revision {}, which `slipway history {}` prints.\n", number, number));
  return 0;
}

int unlock(const Arguments& arguments) {
  Target target(arguments, app::choose_cluster(store_root(arguments), arguments.text("cluster")));
  app::Workspace& workspace = target.workspace;
  const std::optional<std::string> holder = workspace.store.lock_holder();
  if (holder) {
    confirm(arguments, fmt::format("Cut off {}?", printable(*holder)));
    workspace.lock("unlock", store::Takeover::always);
    // Beginning is what fences the agents.
    if (workspace.store.cluster()) engine::begin(workspace.world(), {workspace.spec()});
  } else {
    workspace.cluster();
  }
  print_result(arguments, {{"name", workspace.name}, {"wasLocked", holder.has_value()}},
               fmt::format("Cluster {} is {}.\n", workspace.name, holder ? "unlocked" : "not locked"));
  return 0;
}

}  // namespace

std::vector<Command> history_commands() {
  return {{"history",
           "List the cluster's revisions, or print the spec of one",
           {{"REVISION", "The one to print"}},
           history},
          {"rollback",
           "Return to the last good revision",
           {{"REVISION", "Another good one to return to"},
            skip_option(),
            allow_delete_option(),
            {"--discard-writes", "With --yes, let it go back to the backup from before an upgrade", Takes::nothing},
            message_option(),
            timeout_option()},
           rollback},
          {"unlock", "Cut off the command that holds the cluster's lock", {}, unlock}};
}

}  // namespace slipway::cli

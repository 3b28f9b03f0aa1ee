// history, rollback and unlock.
#include "base/json.h"
#include "core/spec/dump.h"
#include "core/spec/withheld.h"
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
    if (target.workspace.store.has_withheld()) {
      target.progress.warn(
          fmt::format("{} stands for each encrypted part; set SLIPWAY_PASSPHRASE or SLIPWAY_KEY_FILE "
                      "to print those too",
                      spec::kWithheld));
    }
    return 0;
  }
  Json revisions = Json::array();
  std::vector<Strings> rows = {{"REVISION", "TIME", "WHO", "KUBERNETES", "OUTCOME", "MESSAGE"}};
  for (const Revision& entry : cluster.history) {
    const std::string version = entry.assets.kubernetes().str();
    const auto add = [&](const char* kind, const Attempt& attempt) {
      const std::string outcome(outcome_name(attempt.outcome));
      rows.push_back({std::to_string(entry.number), attempt.time, attempt.who, version, outcome, attempt.message});
      revisions.push_back({{"revision", entry.number},
                           {"kind", kind},
                           {"time", attempt.time},
                           {"who", attempt.who},
                           {"kubernetes", version},
                           {"outcome", outcome},
                           {"message", attempt.message}});
    };
    for (const Attempt& attempt : entry.earlier) add("attempt", attempt);
    add("revision", {entry.time, entry.who, entry.message, entry.outcome});
    for (const Attempt& attempt : entry.rolls) add("roll", attempt);
  }
  print_result(arguments, revisions, table(rows));
  return 0;
}

int rollback(const Arguments& arguments) {
  const engine::intent::Rollback intent{named_revision(arguments)};
  Target target(arguments);
  const engine::ChangeResult result = change(arguments, target, intent, whole_request_from(arguments, {}));
  Json more = plan_json(result.plan);
  std::string advice =
      fmt::format("It runs the spec of revision {0}, which `slipway history {0}` prints.\n", result.rolled_back_to);
  if (!result.restored_to.empty()) {
    more["restoredTo"] = result.restored_to;
    advice =
        fmt::format("It runs the spec of revision {}, with the data as it was at {}{}.\n", result.rolled_back_to,
                    result.restored_to,
                    result.only_finished ? " and what has been written since an earlier run put that in place" : "");
  }
  print_ready(arguments, target, more, advice);
  return 0;
}

int unlock(const Arguments& arguments) {
  Target target(arguments, app::choose_cluster(store_root(arguments), arguments.text("cluster")));
  app::Workspace& workspace = target.workspace;
  const std::optional<std::string> holder = workspace.store.lock_holder();
  if (holder) {
    confirm(arguments, fmt::format("Cut off {}?", printable(*holder)));
    if (workspace.store.cluster()) {
      change(arguments, target, engine::intent::Unlock{}, CommandLine::Shows::warnings);
    } else {
      workspace.lock("unlock", ports::Lock::by_force);
    }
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
            delete_volume_option(),
            {"--discard-writes", "With --yes, let it go back to the backup from before an upgrade", Takes::nothing},
            message_option(),
            timeout_option()},
           rollback},
          {"unlock", "Cut off the command that holds the cluster's lock", {}, unlock}};
}

}  // namespace slipway::cli

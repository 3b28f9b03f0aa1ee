// rotate.
#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

int rotate(const Arguments& arguments) {
  Target target(arguments);
  const engine::intent::Rotate intent{arguments.text("WHAT") == "all" ? subject::kAll : Strings{arguments.text("WHAT")},
                                      arguments.has("restart-pods"), arguments.has("force")};
  const Strings rotated = change(arguments, target, intent).rotated;
  const std::string& name = target.workspace.name;
  print_result(
      arguments, {{"name", name}, {"rotated", rotated}},
      fmt::format("Replaced {} of cluster {} in {}.{}{}\n", describe_subjects(rotated), name,
                  seconds(target.progress.elapsed()),
                  is_one_of(subject::kAuthorities, rotated) ? " `slipway kubeconfig` prints new credentials." : "",
                  is_one_of(subject::kBackupKey, rotated)
                      ? " Export the new backup key with `slipway backup key`, and keep it outside the store."
                      : ""));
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

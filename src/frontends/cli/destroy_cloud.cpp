#include "frontends/cli/destroy_cloud.h"

#include "app/changes/cloud_leftovers.h"
#include "base/error.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

std::string described(const app::CloudVolume& volume) {
  return printable(volume.id + (volume.claim.empty() ? "" : " (" + volume.claim + ")"));
}

// --yes alone never decides it.
bool deletes_volumes(const Arguments& arguments, Target& target, const std::vector<app::CloudVolume>& volumes) {
  Strings lines;
  for (const app::CloudVolume& volume : volumes) {
    if (volume.is_deletable) lines.push_back("  " + described(volume));
  }
  if (lines.empty()) return false;
  const std::string count = count_of(lines.size(), "volume");
  print_note(fmt::format("Kubernetes has made {} in the cloud:\n{}\n", count, join(lines, "\n")));
  if (!target.workspace.cluster().ancestors.empty())
    print_note("warning: this cluster was restored from another's backup, and the other may use the same volumes\n");
  if (arguments.has("volumes")) return arguments.text("volumes") == "delete";
  if (const auto answer = arguments.has("yes") ? std::nullopt : ask("Delete them, with all their data?"))
    return *answer;
  throw Error(ErrorKind::invalid, "it is not said what becomes of the {}", count)
      .next("add --volumes keep, or --volumes delete");
}

void unless_forced(const Arguments& arguments, Target& target, const std::function<void()>& action) {
  try {
    action();
  } catch (Error& error) {
    if (error.kind() == ErrorKind::locked || error.kind() == ErrorKind::cancelled) throw;
    error.add_context("the load balancers and volumes that Kubernetes made");
    if (!arguments.has("force"))
      throw std::move(error).next("mend that; or add --force, and delete them in the cloud yourself");
    target.progress.warn(fmt::format("{}; any that there are stay in the cloud", error.what()));
  }
}

}  // namespace

void empty_cloud(const Arguments& arguments, Target& target) {
  app::Workspace& workspace = target.workspace;
  if (arguments.has("skip"))
    throw Error(ErrorKind::invalid, "--skip is for hosts; a cloud's machines all go with their network");
  std::optional<app::CloudLeftovers> seen;
  unless_forced(arguments, target, [&] { seen = app::find_leftovers(workspace); });
  const app::CloudLeftovers found = seen.value_or(app::CloudLeftovers{});
  const bool with_volumes = deletes_volumes(arguments, target, found.volumes);
  confirm(arguments, fmt::format("Destroy cluster {}, with its machines, their volumes, its network{}?", workspace.name,
                                 found.balancers.empty() ? ""
                                                         : " and " + count_of(found.balancers.size(), "load balancer") +
                                                               " of Kubernetes's"));
  if (arguments.has("force")) app::destroy_blindly(workspace);
  if (!seen) return;
  unless_forced(arguments, target, [&] {
    for (const app::CloudVolume& volume : app::clear_leftovers(workspace, with_volumes, patience(arguments)))
      target.progress.warn(fmt::format("the volume {} stays in the cloud", described(volume)));
  });
}

}  // namespace slipway::cli

// stop, start and destroy.

#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

// These take the name as `destroy` does, as well as by -c.
Arguments with_cluster(Arguments arguments) {
  if (!arguments.has("NAME")) return arguments;
  const Target agreed(arguments, arguments.text("NAME"));
  arguments.values["cluster"] = {agreed.workspace.name};
  return arguments;
}

int done(const Arguments& arguments, Target& target, const std::string& state) {
  const std::string& name = target.workspace.name;
  print_result(arguments, {{"name", name}, {"state", state}}, fmt::format("Cluster {} is {}.\n", name, state));
  return 0;
}

int stop(const Arguments& arguments) {
  Target target(with_cluster(arguments));
  change(arguments, target, engine::intent::Stop{}, CommandLine::Shows::warnings);
  return done(arguments, target, "stopped");
}

int start(const Arguments& arguments) {
  Target target(with_cluster(arguments));
  change(arguments, target, engine::intent::Start{}, CommandLine::Shows::warnings);
  return done(arguments, target, "running");
}

int destroy(const Arguments& arguments) {
  if (arguments.text("NAME", arguments.text("cluster")).empty()) {
    throw Error(ErrorKind::invalid, "destroy needs the cluster's name").next("`slipway list` shows them");
  }
  Target target(with_cluster(arguments));
  const bool runs_on = target.workspace.is_existing();
  engine::intent::Destroy intent{.force = arguments.has("force")};
  if (arguments.has("volumes")) intent.cloud_volumes = arguments.text("volumes") == "delete";
  change(arguments, target, intent);
  return done(arguments, target, runs_on ? "forgotten" : "destroyed");
}

}  // namespace

std::vector<Command> lifecycle_commands() {
  const Option name = {"NAME", "The cluster", Takes::cluster};
  return {{"stop", "Cut the power of every machine; their data stays", {name}, stop},
          {"start", "Start a stopped cluster, also after the host has rebooted", {name, timeout_option()}, start},
          {"destroy",
           "Remove a cluster and all its data",
           {name,
            {"--skip", "Leave a host as it is; may be repeated", Takes::node, false, true},
            {.names = "--volumes",
             .help = "On a cloud: what becomes of the volumes that Kubernetes made",
             .choices = {"keep", "delete"}},
            {"--force",
             "Go on though the last backup cannot be saved; on a cloud, also though the cluster cannot clean up, or "
             "the cloud shows nothing of it",
             Takes::nothing},
            timeout_option()},
           destroy}};
}

}  // namespace slipway::cli

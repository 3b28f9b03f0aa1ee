// stop, start and destroy.
#include "app/changes/lifecycle.h"

#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/destroy_cloud.h"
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
  target.progress.finish();
  const std::string& name = target.workspace.name;
  print_result(arguments, {{"name", name}, {"state", state}}, fmt::format("Cluster {} is {}.\n", name, state));
  return 0;
}

int stop(const Arguments& arguments) {
  Target target(with_cluster(arguments));
  target.workspace.lock("stop");
  target.workspace.machines().stop_all();
  return done(arguments, target, "stopped");
}

int start(const Arguments& arguments) {
  Target target(with_cluster(arguments));
  target.workspace.lock("start");
  app::start_cluster(target.workspace, patience(arguments));
  return done(arguments, target, "running");
}

int destroy(const Arguments& arguments) {
  if (arguments.text("NAME", arguments.text("cluster")).empty()) {
    throw Error(ErrorKind::invalid, "destroy needs the cluster's name").next("`slipway list` shows them");
  }
  Target target(with_cluster(arguments));
  target.workspace.lock("destroy");
  if (target.workspace.cluster().created && target.workspace.spec().deletion_protection) {
    throw Error(ErrorKind::invalid, "cluster {} has deletionProtection", target.workspace.name)
        .next("set it to false in the spec, and apply that first");
  }
  if (target.workspace.is_existing()) {
    confirm(arguments, fmt::format("Forget cluster {}? It goes on running, with its add-ons.", target.workspace.name));
    target.workspace.store.erase();
    return done(arguments, target, "forgotten");
  }
  const bool is_shared = !store_root(arguments).folder() && target.workspace.cluster().created;
  if (is_shared && !target.workspace.on_hosts() && target.workspace.machines().observe().nodes.empty()) {
    throw Error(ErrorKind::invalid, "the machines of the local cluster {} are not on this host", target.workspace.name)
        .next(
            "destroy it where they are; or if they are gone, `slipway state move` it to a folder and destroy it there");
  }
  if (target.workspace.in_cloud()) {
    empty_cloud(arguments, target);
  } else {
    confirm(arguments,
            fmt::format("Destroy cluster {}, with {}?", target.workspace.name,
                        target.workspace.on_hosts() ? "etcd's data and all else that Slipway put on its hosts"
                                                    : "its machines and all the data on them"));
  }
  app::destroy_cluster(target.workspace, request_from(arguments, {}).options.skip);
  return done(arguments, target, "destroyed");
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
            {"--force", "On a cloud: go on though the cluster cannot clean up, or the cloud shows nothing of it",
             Takes::nothing},
            timeout_option()},
           destroy}};
}

}  // namespace slipway::cli

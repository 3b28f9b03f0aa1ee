// kubeconfig and kubectl.
#include "app/access/kubeconfig.h"
#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

int kubeconfig(const Arguments& arguments) {
  app::Grant grant;
  // Naming a user must not make that user an administrator by the way.
  if (arguments.has("user") || arguments.has("group")) grant.groups = arguments.all("group");
  grant.user = arguments.text("user", grant.user);
  grant.lifetime = arguments.duration("ttl", grant.lifetime);
  if (trim(grant.user).empty() || is_one_of("", grant.groups))
    throw Error(ErrorKind::invalid, "--user and --group cannot be empty");
  Target target(arguments);
  print_document(arguments, app::issue_kubeconfig(target.workspace, grant));
  return 0;
}

int kubectl(const Arguments& arguments) {
  Target target(arguments);
  if (target.workspace.is_existing()) {
    const app::ExistingCluster& cluster = target.workspace.elsewhere();
    target.progress.finish();
    return cluster.hand_over(arguments.rest);
  }
  target.workspace.use_keys();
  const app::Kubectl program(target.workspace);
  target.progress.finish();
  return program.hand_over(arguments.rest);
}

}  // namespace

std::vector<Command> access_commands() {
  return {{"kubeconfig",
           "Print a kubeconfig with new credentials",
           {{"--user", "Whose it is (default: admin, in the group slipway:admins)"},
            {.names = "--group", .help = "A group to be in; may be repeated", .repeats = true},
            {"--ttl", "How long it is valid (default: 365d)"}},
           kubeconfig},
          {"kubectl", "Run the cluster's own kubectl as an administrator", {}, kubectl, "kubectl's arguments"}};
}

}  // namespace slipway::cli

// kubeconfig and kubectl.
#include "app/access/issued.h"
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
  if (trim(grant.user).empty() || is_one_of("", arguments.all("group")))
    throw Error(ErrorKind::invalid, "--user and --group cannot be empty");
  Target target(arguments);
  const Json config = app::issue_kubeconfig(target.workspace, grant);
  target.progress.finish();
  keep_output_private();
  print_document(arguments, config);
  return 0;
}

int list_kubeconfigs(const Arguments& arguments) {
  Target target(arguments);
  Json list = Json::array();
  std::vector<Strings> rows = {{"ID", "USER", "GROUPS", "BY", "ISSUED", "EXPIRES", "STATE"}};
  const Cluster cluster = target.workspace.cluster();
  for (const app::Issued& issued : app::known_kubeconfigs(target.workspace)) {
    list.push_back(app::issued_json(issued, cluster));
    rows.push_back({issued.id, issued.user, issued.is_revocable() ? "(administrator)" : join(issued.groups, ","),
                    issued.by, issued.time, issued.expires, app::state_of(issued, cluster)});
  }
  target.progress.finish();
  print_result(arguments, list, table(rows));
  return 0;
}

int revoke_kubeconfig(const Arguments& arguments) {
  Target target(arguments);
  const std::string id = lower(trim(arguments.text("ID")));
  app::revoke_kubeconfig(target.workspace, id);
  Target fresh(arguments);
  try {
    fresh.workspace.lock("kubeconfig revoke");
    for (const std::string& failure : fresh.workspace.copy_store()) target.progress.warn(failure);
  } catch (const Error& error) {
    target.progress.warn(
        fmt::format("the controllers' copy of the store learns of it at the next change: {}", error.what()));
  }
  target.progress.finish();
  print_result(arguments, {{"id", id}}, fmt::format("Revoked kubeconfig {}.\n", id));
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
           {{"--user", "Whose it is (default: admin, an administrator that can be revoked)"},
            {.names = "--group", .help = "A group to be in; may be repeated", .repeats = true},
            {"--ttl", "How long it is valid (default: 365d)"}},
           kubeconfig},
          {"kubeconfig list", "List the kubeconfigs that have been issued and have not expired", {}, list_kubeconfigs},
          {"kubeconfig revoke",
           "End one administrator's access",
           {{"ID", "As the list shows it", Takes::text, true}},
           revoke_kubeconfig},
          {"kubectl", "Run the cluster's own kubectl as an administrator", {}, kubectl, "kubectl's arguments"}};
}

}  // namespace slipway::cli

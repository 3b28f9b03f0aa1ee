// The secret and state commands. They act on the store alone, so they need no root.
#include "app/state_input.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/target.h"
#include "spec/names.h"

namespace slipway::cli {
namespace {

// It need not exist, since its first apply may need secrets.
std::string owner_of_secrets(const Arguments& arguments) {
  const store::Location root = store_root(arguments);
  if (arguments.text("cluster").empty() && store::cluster_names(root).empty()) {
    throw Error(ErrorKind::invalid, "secrets belong to a cluster, and the store {} has none", root.str())
        .next("name it with -c NAME; it need not exist yet");
  }
  return app::choose_cluster(root, arguments.text("cluster"));
}

int set_secret(const Arguments& arguments) {
  // NAME=VALUE is how kubectl takes one. Neither form may be quoted back.
  if (arguments.has("VALUE") || contains(arguments.text("NAME"), "=")) {
    throw Error(ErrorKind::invalid, "a secret's value is not taken from the command line, which others can see")
        .next("give it on stdin or with --from-file, or leave it out to be asked");
  }
  const std::string name = spec::canonical_name("secret name", arguments.text("NAME"));
  const std::string cluster = owner_of_secrets(arguments);
  store::ClusterStore store(store_root(arguments), cluster);
  const bool exists = store.cluster().has_value();
  const Secret value = app::read_secret_value(name, arguments.text("from-file"));
  store.lock("secret set");
  store.set_secret(name, value);
  print_result(arguments, {{"name", name}, {"cluster", cluster}},
               fmt::format("Secret {} is set for cluster {}{}.\n", name, cluster,
                           exists ? "; the next apply uses it" : ", which does not exist yet"));
  return 0;
}

int list_secrets(const Arguments& arguments) {
  store::ClusterStore store(store_root(arguments), owner_of_secrets(arguments));
  Json secrets = Json::array();
  std::vector<Strings> rows = {{"NAME", "SET"}};
  for (const auto& [name, time] : store.secret_times()) {
    rows.push_back({name, time});
    secrets.push_back({{"name", name}, {"time", time}});
  }
  print_result(arguments, secrets, table(rows));
  return 0;
}

int remove_secret(const Arguments& arguments) {
  const std::string name = spec::canonical_name("secret name", arguments.text("NAME"));
  const std::string cluster = owner_of_secrets(arguments);
  store::ClusterStore store(store_root(arguments), cluster);
  if (!store.secret_stamps().contains(name)) {
    throw Error(ErrorKind::invalid, "cluster {} has no secret {}", cluster, name)
        .next(fmt::format("`slipway secret list -c {}` shows them", cluster));
  }
  confirm(arguments, fmt::format("Remove secret {} of cluster {}?", name, cluster));
  store.lock("secret remove");
  store.remove_secret(name);
  print_result(arguments, {{"name", name}, {"cluster", cluster}},
               fmt::format("Secret {} of cluster {} is removed.\n", name, cluster));
  return 0;
}

}  // namespace

std::vector<Command> state_commands() {
  const Option name = {"NAME", "The secret's name", Takes::text, true};
  return {{"secret", "Keep values that a spec refers to by name"},
          {"secret set",
           "Store a value of up to 1 MiB, from stdin, a prompt or a file",
           {name,
            {"VALUE", "Refused, because others can see a command line", Takes::text, false, true},
            {"--from-file", "Read the value from a file", Takes::file}},
           set_secret},
          {"secret list", "List the secrets' names, and when each was set", {}, list_secrets},
          {"secret remove", "Remove a secret", {name}, remove_secret}};
}

}  // namespace slipway::cli

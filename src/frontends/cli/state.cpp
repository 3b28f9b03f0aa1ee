// The secret and state commands. They act on the store alone, so they need no root.
#include "adapters/os/process.h"
#include "adapters/store/backup_keys.h"
#include "adapters/store/move.h"
#include "app/state/state_changes.h"
#include "app/state/state_input.h"
#include "base/error.h"
#include "base/json.h"
#include "core/spec/names.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

// It need not exist, since its first apply may need secrets.
std::string owner_of_secrets(const Arguments& arguments) {
  const store::Location root = store_root(arguments);
  if (arguments.text("cluster").empty() && store::cluster_names(root).empty()) {
    store::refuse_if_any_moved(root);
    throw Error(ErrorKind::invalid, "secrets belong to a cluster, and the store {} has none", root.str())
        .next("name it with -c NAME; it need not exist yet");
  }
  return app::choose_cluster(root, arguments.text("cluster"));
}

bool has_key_variable() {
  return !os::environment("SLIPWAY_PASSPHRASE").empty() || !os::environment("SLIPWAY_KEY_FILE").empty();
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
  const bool was_encrypted = store.is_encrypted();
  store.set_secret(name, value);
  if (!was_encrypted && store.is_encrypted())
    print_note(fmt::format("A key is set, so the secrets of cluster {} are now encrypted with it.\n", cluster));
  if (!store.is_encrypted() && has_key_variable())
    print_note(
        fmt::format("A key is set, but cluster {} is not encrypted. `slipway state encrypt` does that.\n", cluster));
  print_result(arguments, {{"name", name}, {"cluster", cluster}},
               fmt::format("Secret {} is set for cluster {}{}.\n", name, cluster,
                           exists ? "; the next apply uses it" : ", which does not exist yet"));
  return 0;
}

int list_secrets(const Arguments& arguments) {
  store::ClusterStore store(store_root(arguments), owner_of_secrets(arguments));
  // It throws if the cluster has moved.
  store.cluster();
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
  if (const auto record = store.cluster(); record && is_one_of(name, secrets_in_use(store.spec(record->revision)))) {
    throw Error(ErrorKind::invalid, "the spec of cluster {} names the secret {}", cluster, name)
        .next("take it out of the spec, and apply that first");
  }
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

int change_encryption(const Arguments& arguments, void (*change)(store::ClusterStore&, const std::string&),
                      const std::string& outcome) {
  const std::string name = owner_of_secrets(arguments);
  store::ClusterStore store(store_root(arguments), name);
  if (!store.cluster() && store.secret_stamps().empty()) {
    throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"", store_root(arguments).str(), name)
        .next("a new cluster is encrypted if SLIPWAY_PASSPHRASE or SLIPWAY_KEY_FILE is set when it is made");
  }
  change(store, name);
  // A cluster that was restored from a destroyed one has the same backup key.
  const auto old_key = store::key_from_environment();
  const auto new_key = arguments.command == "state rekey" ? store::key_from_environment("SLIPWAY_NEW_") : old_key;
  store::BackupKeys(*store::open_documents(store_root(arguments)), name)
      .change_key(old_key, store.is_encrypted() ? new_key : std::nullopt);
  print_result(arguments, {{"name", name}, {"encrypted", store.is_encrypted()}},
               fmt::format("The secrets of cluster {} are {}.\n", name, outcome));
  return 0;
}

int encrypt(const Arguments& arguments) {
  return change_encryption(arguments, app::encrypt_state,
                           "encrypted. Keep the key: nothing can recover them without it");
}
int rekey(const Arguments& arguments) {
  return change_encryption(arguments, app::rekey_state, "encrypted with the new key. Use that one from now on");
}
int decrypt(const Arguments& arguments) { return change_encryption(arguments, app::decrypt_state, "not encrypted"); }

int move(const Arguments& arguments) {
  if (trim(arguments.text("to")).empty())
    throw Error(ErrorKind::invalid, "--to is empty").next("give it a folder, or s3://BUCKET/PREFIX");
  const store::Location to = store::locate(arguments.text("to"));
  const std::string name = app::move_state(store_root(arguments), arguments.text("cluster"), to);
  print_result(arguments, {{"name", name}, {"state", to.in_full()}},
               fmt::format("Cluster {0} is in the store {1}. Use --state '{2}', or set SLIPWAY_STATE to that.\n", name,
                           to.str(), to.in_full()));
  return 0;
}

int forget(const Arguments& arguments) {
  if (arguments.text("cluster").empty())
    throw Error(ErrorKind::invalid, "state forget needs the cluster's name").next("give it with -c NAME");
  const store::Location root = store_root(arguments);
  const std::string name = app::choose_cluster(root, arguments.text("cluster"));
  const auto documents = store::open_documents(root);
  if (store::BackupKeys keys(*documents, name); !store::has_move_note(name, root) && keys.has_kept()) {
    confirm(arguments, fmt::format("Delete the backup key of each destroyed cluster {}? Its backups then open only "
                                   "with a copy that you have kept.",
                                   name));
    keys.forget_kept();
    print_result(
        arguments, {{"name", name}},
        fmt::format("The store {} no longer has the backup key of any destroyed cluster {}.\n", root.str(), name));
    return 0;
  }
  confirm(arguments, printable(store::describe_forgetting(name, root)));
  store::forget_move(name, root);
  print_result(arguments, {{"name", name}},
               fmt::format("The store {} has forgotten the move of cluster {}.\n", root.str(), name));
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
          {"secret remove", "Remove a secret", {name}, remove_secret},
          {"state", "Move, encrypt or recover what the store holds of a cluster"},
          {"state move",
           "Carry a cluster to another store",
           {{"--to", "A folder or s3://BUCKET/PREFIX", Takes::file, true}},
           move},
          state_recover_command(),
          {"state forget",
           "Remove the note that a move has left, or else the backup key that `destroy` has kept",
           {},
           forget},
          {"state encrypt",
           "Encrypt the cluster's keys and secrets with $SLIPWAY_PASSPHRASE or $SLIPWAY_KEY_FILE",
           {},
           encrypt},
          {"state rekey", "Change the key to $SLIPWAY_NEW_PASSPHRASE or $SLIPWAY_NEW_KEY_FILE", {}, rekey},
          {"state decrypt", "Store the cluster's keys and secrets unencrypted again", {}, decrypt}};
}

}  // namespace slipway::cli

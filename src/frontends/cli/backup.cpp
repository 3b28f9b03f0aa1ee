// backup create, list, verify, remove and key.
#include "adapters/pki/age.h"
#include "app/backups/afterlife.h"
#include "app/backups/backups.h"
#include "app/backups/key_file.h"
#include "app/status/reports.h"
#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

std::string place_given(const Arguments& arguments, const std::string& option) {
  if (arguments.has(option) && trim(arguments.text(option)).empty())
    throw Error(ErrorKind::invalid, "--{} is empty", option).next("give it a path, or s3://BUCKET/PREFIX");
  return arguments.text(option);
}

// Unlike other commands, these also work for a cluster that was destroyed.
std::string owner_of_backups(const Arguments& arguments) {
  return app::choose_cluster(store_root(arguments), arguments.text("cluster"));
}

std::vector<app::FoundBackup> backups_of(const Arguments& arguments) {
  const std::string name = owner_of_backups(arguments);
  if (Target former(arguments, name); !app::is_destroyed(former.workspace)) {
    Target target(arguments);
    return app::list_backups(target.workspace);
  }
  const store::Location root = store_root(arguments);
  if (root.folder() && !os::exists(app::last_backups_place(root))) return {};
  std::vector<app::FoundBackup> last = app::backups_at(app::last_backups_place(root));
  std::erase_if(last, [&](const app::FoundBackup& found) { return !found.entry.file.starts_with(name + "_"); });
  return last;
}

int create(const Arguments& arguments) {
  const std::string to = place_given(arguments, "to");
  Target target(arguments);
  const BackupEntry entry = app::create_backup(target.workspace, to);
  target.progress.finish();
  const bool is_on_node = to.empty() && !target.workspace.spec().backup.is_bucket();
  print_result(
      arguments, app::backup_json(entry),
      fmt::format("Backup {} ({}) is at {}{}.\nOnly the key that `slipway backup key` prints can open it, so keep that "
                  "outside the store.\n",
                  entry.id(), format_size(entry.size), printable(entry.where), is_on_node ? " on " + entry.node : ""));
  return 0;
}

int list(const Arguments& arguments) {
  const std::string from = place_given(arguments, "from");
  const std::vector<app::FoundBackup> all = from.empty() ? backups_of(arguments) : app::backups_at(from);
  Json backups = Json::array();
  std::vector<Strings> rows = {{"ID", "KIND", "SIZE", "LOCATION"}};
  for (const auto& [entry, holders] : all) {
    const bool is_on_nodes = !holders.empty() && entry.where.starts_with('/');
    backups.push_back(app::backup_json(entry));
    backups.back()["copies"] = is_on_nodes ? holders : Strings();
    rows.push_back(
        {entry.id(), entry.kind, format_size(entry.size), (is_on_nodes ? join(holders, ",") + ":" : "") + entry.where});
  }
  print_result(arguments, backups, all.empty() ? "" : table(rows));
  if (all.empty() && !arguments.has("output")) print_note("No backups. `slipway backup create` makes one.\n");
  return 0;
}

int verify(const Arguments& arguments) {
  const std::string typed = arguments.text("BACKUP", "latest");
  std::optional<Target> target;
  std::optional<app::OpenBackup> backup;
  if (app::is_place(typed) && arguments.has("key-file")) {
    // It needs no store.
    backup.emplace(typed, app::read_backup_key(arguments.text("key-file")));
    target.emplace(arguments, backup->contents.state.cluster.name).workspace.use_spec(backup->spec());
  } else if (app::is_place(typed) &&
             app::is_destroyed(target.emplace(arguments, owner_of_backups(arguments)).workspace)) {
    backup.emplace(typed, app::all_backup_keys(target->workspace));
    target->workspace.use_spec(backup->spec());
  } else {
    app::Workspace& workspace = target.emplace(arguments).workspace;
    workspace.use_keys();
    const Secret key = arguments.has("key-file") ? app::read_backup_key(arguments.text("key-file"))
                       : app::is_place(typed)    ? app::all_backup_keys(workspace)
                                                 : app::backup_keys_for(workspace);
    app::is_place(typed) ? backup.emplace(typed, key)
                         : backup.emplace(workspace, app::find_backup(workspace, typed), key);
  }
  const backup::Rehearsal result = app::verify_backup(target->workspace, *backup);
  target->progress.update(target->workspace.name, "verified");
  target->progress.finish();
  const backup::Contents& contents = backup->contents;
  const std::string version = backup->assets().program(component::kApiserver).version.str();
  print_result(
      arguments,
      {{"backup", backup->name},
       {"ok", true},
       {"cluster", contents.state.cluster.name},
       {"time", contents.manifest.time},
       {"kubernetes", version},
       {"objects", result.objects},
       {"secret", result.secret}},
      printable(fmt::format("Backup {} restores: cluster {} at {}, Kubernetes {}, {}. The Secret {} was read back.",
                            backup->name, contents.state.cluster.name, contents.manifest.time, version,
                            count_of(result.objects, "object"), result.secret)) +
          "\n");
  return 0;
}

int remove_one(const Arguments& arguments) {
  Target target(arguments);
  target.workspace.use_keys();
  const app::FoundBackup found = app::find_backup(target.workspace, arguments.text("ID"));
  confirm(arguments,
          printable(fmt::format("Delete backup {} of cluster {}?", found.entry.id(), target.workspace.name)));
  app::remove_backup(target.workspace, found);
  print_result(arguments, {{"id", found.entry.id()}}, printable("Deleted backup " + found.entry.id() + ".") + "\n");
  return 0;
}

int key(const Arguments& arguments) {
  Target target(arguments, owner_of_backups(arguments));
  const Strings keys = words(app::backup_keys_for(target.workspace).reveal());
  const std::string recipient = pki::age_recipient(Secret(keys.at(0)));
  keep_output_private();
  print_result(arguments,
               {{"key", keys[0]}, {"recipient", recipient}, {"olderKeys", Strings(keys.begin() + 1, keys.end())}},
               join(keys, "\n") + "\n");
  try {
    app::backup_key_record(target.workspace).note_exported(recipient);
  } catch (const Error& error) {
    target.progress.warn(fmt::format("`status` will not know that the key was exported: {}", error.what()));
  }
  return 0;
}

}  // namespace

std::vector<Command> backup_commands() {
  return {
      {"backup", "Make, list, verify and delete backups"},
      {"backup create",
       "Back up etcd, the keys and the spec",
       {{"--to", "A file, a folder or s3://BUCKET/KEY, from this machine (default: where the spec says)", Takes::file}},
       create},
      {"backup list",
       "List the backups of every controller, oldest first",
       {{"--from", "List a folder of this machine's or s3://BUCKET/PREFIX instead", Takes::file}},
       list},
      {"backup verify",
       "Restore a backup into a scratch etcd, and read a Secret back",
       {{"BACKUP", "Its id, file or URL (default: latest)", Takes::file}, key_file_option()},
       verify},
      {"backup remove",
       "Delete a backup from every node that has it, or from the bucket",
       {{"ID", "As the list shows it", Takes::text, true}},
       remove_one},
      {"backup key", "Print the private key that opens the cluster's backups, and then any that it replaced", {}, key}};
}

}  // namespace slipway::cli

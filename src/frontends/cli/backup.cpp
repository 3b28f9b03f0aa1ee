// backup create, list, verify and key.
#include "app/backups/backups.h"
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
  std::optional<Target> target;
  const std::vector<app::FoundBackup> all =
      from.empty() ? app::list_backups(target.emplace(arguments).workspace) : app::backups_at(from);
  Json backups = Json::array();
  std::vector<Strings> rows = {{"ID", "KIND", "SIZE", "LOCATION"}};
  for (const auto& [entry, holder] : all) {
    backups.push_back(app::backup_json(entry));
    rows.push_back({entry.id(), entry.kind, format_size(entry.size),
                    (holder.empty() || !entry.where.starts_with('/') ? "" : holder + ":") + entry.where});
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
  } else {
    app::Workspace& workspace = target.emplace(arguments).workspace;
    workspace.use_keys();
    const Secret key =
        arguments.has("key-file") ? app::read_backup_key(arguments.text("key-file")) : workspace.keys().backup_key;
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

int key(const Arguments& arguments) {
  const ClusterKeys keys = Target(arguments).workspace.keys();
  print_result(arguments, {{"key", keys.backup_key.reveal()}, {"recipient", keys.backup_recipient}},
               keys.backup_key.reveal() + "\n");
  return 0;
}

}  // namespace

std::vector<Command> backup_commands() {
  return {
      {"backup", "Make, list and verify backups"},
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
      {"backup key", "Print the private key that opens the cluster's backups", {}, key}};
}

}  // namespace slipway::cli

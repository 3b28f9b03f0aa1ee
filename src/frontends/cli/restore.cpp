// restore, recover and state recover.
#include "app/changes/rescue.h"

#include "app/backups/lost_store.h"
#include "app/files/spec_files.h"
#include "app/workspace/store_copy.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

std::optional<Spec> given_spec(const Arguments& arguments) {
  return arguments.has("file") ? std::optional(app::load_spec(arguments.all("file"))) : std::nullopt;
}

std::string named_cluster(const Arguments& arguments, const std::optional<Spec>& spec, const char* command) {
  if (spec) return spec->name;
  if (!arguments.text("cluster").empty()) return arguments.text("cluster");
  throw Error(ErrorKind::invalid, "{} needs the cluster's name", command)
      .next("give it with -c NAME, or give -f a spec");
}

void print_rescued(const Arguments& arguments, Target& target, Json more, const std::string& lead) {
  target.progress.finish();
  const Cluster cluster = target.workspace.cluster();
  Strings members;
  for (const auto& [name, id] : cluster.etcd_members) members.push_back(name);
  more["members"] = members;
  print_note(fmt::format("{} etcd runs on {}.\n", lead, join(members, ", ")));
  print_ready(arguments, target, more, "");
}

std::string kept_aside(const Cluster& cluster) {
  return fmt::format("Each controller keeps the data that it had in {}/before-{}.", layout::kEtcdData, cluster.era);
}

int restore(const Arguments& arguments) {
  const std::string typed = arguments.text("BACKUP");
  std::optional<Spec> spec = given_spec(arguments);
  Target target(arguments, named_cluster(arguments, spec, "restore"));
  app::Workspace& workspace = target.workspace;
  const bool exists = workspace.store.cluster().has_value();
  if (!exists && (!app::is_place(typed) || !arguments.has("key-file"))) {
    throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"", store_root(arguments).str(), workspace.name)
        .next("to make one from a backup, name the backup's file or URL, and give --key-file");
  }
  if (spec) workspace.use_spec(*spec);
  if (exists) workspace.lock("restore");
  const Secret key =
      arguments.has("key-file") ? app::read_backup_key(arguments.text("key-file")) : workspace.keys().backup_key;
  const app::OpenBackup backup = app::is_place(typed)
                                     ? app::OpenBackup(typed, key)
                                     : app::OpenBackup(workspace, app::find_backup(workspace, typed), key);
  if (!spec) spec = exists ? workspace.spec() : backup.spec();
  if (spec->name != workspace.name) {
    throw Error(ErrorKind::invalid, "the backup is of cluster {}, and not of {}", spec->name, workspace.name)
        .next("to make a cluster of another name from it, give -f a spec with that name");
  }
  if (!exists) {
    workspace.use_spec(*spec);
    workspace.lock("restore");
  }
  app::restore(workspace, request_from(arguments, *spec), backup,
               fmt::format("slipway restore {} -c {}", backup.name, workspace.name),
               [&](const auto&... asked) { approve_notes(arguments, target, asked...); });
  const std::string& time = backup.contents.manifest.time;
  print_rescued(
      arguments, target, {{"restoredTo", time}},
      fmt::format("The data is as it was at {}.{}", time, exists ? " " + kept_aside(workspace.cluster()) : ""));
  return 0;
}

int recover(const Arguments& arguments) {
  const std::optional<Spec> spec = given_spec(arguments);
  Target target(arguments, named_cluster(arguments, spec, "recover"));
  app::Workspace& workspace = target.workspace;
  if (spec) workspace.use_spec(*spec);
  workspace.cluster();
  workspace.lock("recover");
  const RosterEntry survivor = workspace.node(arguments.text("NODE"));
  app::recover(workspace, request_from(arguments, spec ? *spec : workspace.spec()), survivor,
               [&](const auto&... asked) { approve_notes(arguments, target, asked...); });
  print_rescued(arguments, target, {{"recoveredFrom", survivor.name}}, kept_aside(workspace.cluster()));
  return 0;
}

int recover_state(const Arguments& arguments) {
  const std::optional<Spec> spec = given_spec(arguments);
  const std::string node = lower(trim(arguments.text("NODE")));
  std::optional<StoreCopy> copy;
  if (arguments.has("copy")) copy = app::copy_in_file(arguments.text("copy"));
  const std::string name = copy ? copy->cluster.name : named_cluster(arguments, spec, "state recover");
  const auto key =
      arguments.has("key-file") ? std::optional(app::read_backup_key(arguments.text("key-file"))) : std::nullopt;
  Target target(arguments, name);
  app::Workspace& workspace = target.workspace;
  workspace.store.overlook_damage();
  if (spec && spec->in_cloud() && !copy) {
    throw Error(ErrorKind::invalid, "only the store knew how to log in to the machines on {}",
                spec->provider.cloud.name())
        .next("give --copy a controller's /var/lib/slipway/store-copy.json, and --key-file");
  }
  if (spec && spec->lists_hosts()) workspace.use_spec(*spec);
  if (!copy)
    copy = spec && spec->lists_hosts() ? app::copy_on_hosts(workspace, *spec, node)
                                       : app::copy_on_local_machines(workspace.name, node);
  Strings notes = app::admit_recovery(workspace.store, *copy, store_root(arguments).str());
  const bool makes_keys = !key && !app::keeps_its_keys(workspace.store, *copy);
  if (key) app::unsealed_keys(*copy, *key);
  if (!key && !copy->sealed_cloud.empty() && (makes_keys || !workspace.store.cloud_record()))
    throw Error(ErrorKind::invalid, "the cloud's state and login are encrypted to the backup key")
        .next("add --key-file");

  // A workspace keeps to the hosts that it first knew, and the copy may know more.
  Target fresh(arguments, name);
  fresh.workspace.store.overlook_damage();
  fresh.workspace.use_spec(spec && spec->lists_hosts() ? *spec : app::spec_in(*copy, copy->cluster.revision));
  fresh.workspace.lock("state recover");
  if (makes_keys) {
    notes.emplace_back(
        "without --key-file, the operators' authority is made anew, and no other copy of the store will work");
    notes.emplace_back("so is the backup key: earlier backups still need the old one");
  }
  approve_notes(arguments, fresh, notes,
                fmt::format("Make the store of cluster {} again, from its copy of {}Z, at revision {}?", name,
                            copy->time.substr(0, 19), copy->cluster.revision));
  app::rebuild_store(fresh.workspace, *copy, key, patience(arguments));
  fresh.progress.finish();
  print_result(arguments,
               {{"name", workspace.name}, {"revision", copy->cluster.revision}, {"newBackupKey", makes_keys}},
               fmt::format("Cluster {} is in the store {} again, at revision {}.{}\n", workspace.name,
                           store_root(arguments).str(), copy->cluster.revision,
                           makes_keys ? " Keep what `slipway backup key` now prints." : ""));
  return 0;
}

Option spec_option(const char* help) { return {"-f,--file", help, Takes::file, false, true}; }

}  // namespace

std::vector<Command> rescue_commands() {
  return {{"restore",
           "Put a backup back, in place or on new machines",
           {{"BACKUP", "Its id, file or URL, or `latest`", Takes::file, true},
            spec_option("The spec to restore it with (default: the cluster's, or else the backup's)"),
            key_file_option(),
            skip_option(),
            message_option(),
            timeout_option()},
           restore},
          {"recover",
           "Found etcd anew from one controller, after the loss of quorum",
           {{"NODE", "The controller whose data to keep", Takes::node, true},
            spec_option("A spec with new machines in place of the lost ones (default: the cluster's)"),
            skip_option(),
            message_option(),
            timeout_option()},
           recover}};
}

Command state_recover_command() {
  return {"state recover",
          "Make a lost store again from a controller's copy",
          {{"NODE", "The controller (default: the one with the latest copy)"},
           spec_option("A spec that says how to reach the hosts; a local cluster needs none"),
           {"--copy", "A controller's " + layout::kStoreCopy + ", if you have fetched it yourself", Takes::file},
           {"--key-file", "A file with what `backup key` printed; with it, no key changes", Takes::file},
           timeout_option()},
          recover_state};
}

}  // namespace slipway::cli

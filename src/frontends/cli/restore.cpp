// restore, recover and state recover.

#include "app/backups/afterlife.h"
#include "app/backups/backups.h"
#include "app/backups/for_restore.h"
#include "app/backups/key_file.h"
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

// `lead` is for a run that has put the data in place itself.
void print_restored(const Arguments& arguments, Target& target, const engine::ChangeResult& result, Json more,
                    std::string lead) {
  const Cluster cluster = target.workspace.cluster();
  Strings members;
  for (const auto& [name, id] : cluster.etcd_members) members.push_back(name);
  more.update({{"members", members}, {"onlyFinished", result.only_finished}});
  if (result.only_finished) {
    lead = fmt::format(
        "This only finished an earlier `{0}`: no data was replaced, and what has been written since is kept.",
        arguments.command);
    if (!result.restored_to.empty())
      lead += cluster.finishing ? " With --anew, it restores the backup anew."
                                : " Running it once more restores the backup anew.";
  } else if (!result.is_new) {
    lead += fmt::format(" Each controller keeps the data that it had in {}/before-{}.", layout::kEtcdData, cluster.era);
  }
  print_note(fmt::format("{} etcd runs on {}.\n", lead, join(members, ", ")));
  print_ready(arguments, target, more, "");
}

int restore(const Arguments& arguments) {
  engine::intent::Restore intent{.backup = arguments.text("BACKUP"), .anew = arguments.has("anew")};
  std::optional<Spec> spec = given_spec(arguments);
  Target target(arguments, named_cluster(arguments, spec, "restore"));
  const std::string& name = target.workspace.name;
  const bool exists = target.workspace.store.cluster().has_value();
  if (app::is_destroyed(target.workspace) && !app::is_place(intent.backup)) {
    throw Error(ErrorKind::invalid, "cluster {} was destroyed", name)
        .next(
            fmt::format("name a backup's file or URL; `slipway backup list -c {}` shows any that the store has", name));
  }
  if (arguments.has("key-file")) {
    intent.key = app::read_backup_key(arguments.text("key-file"));
  } else if (!exists) {
    intent.key = app::all_backup_keys(target.workspace);
  }
  if (!exists && (!app::is_place(intent.backup) || intent.key->reveal().empty())) {
    throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"", store_root(arguments).str(), name)
        .next("to make one from a backup, name the backup's file or URL, and give --key-file");
  }
  if (!exists) {
    intent.opened = app::open_backup_at(intent.backup, *intent.key);
    if (!spec) spec = intent.opened->spec;
  }
  if (spec && spec->name != name) {
    throw Error(ErrorKind::invalid, "the backup is of cluster {}, and not of {}", spec->name, name)
        .next("to make a cluster of another name from it, give -f a spec with that name");
  }
  const engine::ChangeResult result = change(arguments, target, intent, request_from(arguments, spec.value_or(Spec{})));
  print_restored(arguments, target, result, {{"restoredTo", result.restored_to}},
                 fmt::format("The data is as it was at {}.", result.restored_to));
  return 0;
}

int recover(const Arguments& arguments) {
  const std::optional<Spec> spec = given_spec(arguments);
  Target target(arguments, named_cluster(arguments, spec, "recover"));
  if (spec) target.workspace.use_spec(*spec);
  const std::string survivor = target.workspace.node(arguments.text("NODE")).name;
  const engine::ChangeResult result =
      change(arguments, target, engine::intent::Recover{survivor, arguments.has("anew")},
             request_from(arguments, spec.value_or(Spec{})));
  print_restored(arguments, target, result, {{"recoveredFrom", survivor}},
                 fmt::format("The data is that which {} had.", survivor));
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
  const Strings notes = app::admit_recovery(workspace.store, *copy, store_root(arguments).str());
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
  for (const std::string& note : notes) fresh.progress.warn(note);
  if (makes_keys) {
    fresh.progress.warn("without --key-file, the operators' CA is made anew, and no other copy of the store will work");
    fresh.progress.warn("so is the backup key: earlier backups still need the old one");
  }
  confirm(arguments, fmt::format("Make the store of cluster {} again, from its copy of {}Z, at revision {}?", name,
                                 printable(copy->time.substr(0, 19)), copy->cluster.revision));
  CommandLine approver(arguments, fresh, CommandLine::Shows::warnings);
  app::rebuild_store(fresh.workspace, *copy, key, patience(arguments), approver);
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

std::vector<Command> restore_commands() {
  const Option anew = {"--anew",
                       "Start over, and lose what has been written since an earlier run put the data in place",
                       Takes::nothing};
  return {{"restore",
           "Put a backup back, in place or on new machines",
           {{"BACKUP", "Its id, file or URL, or `latest`", Takes::file, true},
            spec_option("The spec to restore it with (default: the cluster's, or else the backup's)"),
            key_file_option(),
            anew,
            skip_option(),
            message_option(),
            timeout_option()},
           restore},
          {"recover",
           "Bootstrap etcd again from one controller, after the loss of quorum",
           {{"NODE", "The controller whose data to keep", Takes::node, true},
            spec_option("A spec with new machines in place of the lost ones (default: the cluster's)"),
            anew,
            skip_option(),
            message_option(),
            timeout_option()},
           recover}};
}

Command state_recover_command() {
  return {
      "state recover",
      "Make a lost store again from a controller's copy",
      {{"NODE", "The controller (default: the one with the latest copy)"},
       spec_option("A spec that says how to reach the hosts; a local cluster needs none"),
       {"--copy", "A controller's " + layout::kStoreCopy + ", if you have fetched it yourself", Takes::file},
       {"--key-file", "A file with what `backup key` printed, or an SSH key of authorizedKeys; with it, no key changes",
        Takes::file},
       timeout_option()},
      recover_state};
}

}  // namespace slipway::cli

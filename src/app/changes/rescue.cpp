#include "app/changes/rescue.h"

#include "app/changes/refounding.h"
#include "app/workspace/store_copy.h"
#include "base/encoding.h"
#include "core/plan/changes.h"
#include "core/plan/quorum.h"
#include "engine/engine.h"
#include "engine/revisions.h"
#include "engine/steps/steps.h"
#include "providers/ssh/provider.h"

namespace slipway::app {
namespace {

using namespace component;

std::unique_ptr<engine::Operation> begin(Workspace& workspace, engine::Request request) {
  request.options.rescuing = request.options.skip_unreachable = true;
  if (auto* hosts = dynamic_cast<ssh::Provider*>(&workspace.machines())) hosts->expect_new_hosts();
  return engine::begin(workspace.world(), std::move(request));
}

// If the same command was cut short with etcd and the API back, what they have taken since must not be thrown away.
bool resume_last_apply(Workspace& workspace, const engine::Request& request, const Consent& consent) {
  const Cluster cluster = workspace.cluster();
  const Revision& last = cluster.history.back();
  if (cluster.rescue || cluster.era == 0 || last.outcome != Outcome::unfinished || last.message != request.message ||
      request.restores != 0)
    return false;
  consent({}, "The data is in place already. Apply the rest of the spec?");
  apply_the_rest(*begin(workspace, request));
  return true;
}

// Each reads what the minor before it wrote, as in an upgrade.
void refuse_other_releases(const AssetSet& data, const AssetSet& wanted, const char* what) {
  for (const auto& [name, title] : {std::pair{kApiserver, "Kubernetes"}, std::pair{kEtcd, "etcd"}}) {
    const Version from = data.program(name).version;
    const Version to = wanted.program(name).version;
    if (to.minor == from.minor || to.minor == from.minor + 1) continue;
    throw Error(ErrorKind::invalid, "{} is from {} {}, which {} cannot read", what, title, from.str(), to.str())
        .next(fmt::format("give -f a spec with {} {}", title, from.str()));
  }
}

// It is another cluster with the same past, so that the first, if it still runs, shares no machine and no backups'
// names.
void make_record(engine::Operation& operation, const OpenBackup& backup, const RestoreInProgress& rescue) {
  const StoreCopy& copy = backup.contents.state;
  const ports::World& world = operation.world;
  ClusterKeys keys = unsealed_keys(copy, backup.key);
  keys.authorities[authority::kOperators] =
      world.pki.create_keys(operation.spec.name).authorities.at(authority::kOperators);
  keys.other_authorities.erase(authority::kOperators);
  world.store.save(keys);
  world.store.save(world.pki.observer(keys));
  engine::add_revision(operation, [&](Cluster& cluster) {
    cluster.id = sha256_hex(keys.authorities.at(authority::kOperators).certificate).substr(0, 12);
    note_keys(cluster, keys);
    cluster.era = copy.cluster.era;
    cluster.rescue = rescue;
    cluster.ancestors = copy.cluster.ancestors;
    cluster.ancestors.push_back(copy.cluster.id);
    cluster.tombstones = copy.cluster.tombstones;
    for (const RosterEntry& node : copy.cluster.roster) cluster.tombstones.push_back(node.id);
  });
  if (!copy.cluster.loaded_images.empty())
    world.progress.warn("a backup holds no images, so run `slipway image load` again");
}

std::unique_ptr<engine::Operation> begin_new_cluster(Workspace& workspace, const engine::Request& request,
                                                     const OpenBackup& backup, const RestoreInProgress& rescue) {
  put_secrets_back(workspace.store, backup.contents.state);
  auto operation = begin(workspace, request);
  engine::refuse_blockers(engine::make_plan(*operation));
  operation->machines().preflight(request.spec);
  engine::fetch_assets(*operation, {Action::fetch_assets, request.spec.name});
  refuse_other_releases(backup.assets(), operation->cluster().assets.value(), "the backup");
  make_record(*operation, backup, rescue);
  return operation;
}

void check_survivor(const Cluster& cluster, const Refounding& refounding, const RosterEntry& survivor,
                    protocol::AgentsClient& agents) {
  const Observed& observed = refounding.observed();
  if (!cluster.rescue && plan::Quorum(cluster, observed.etcd).healthy() > 0) {
    throw Error(ErrorKind::invalid, "etcd has quorum, so there is nothing to recover from")
        .next("`slipway node remove NODE --gone` removes a controller that is lost, and `slipway apply` replaces it");
  }
  const auto seen = observed.nodes.find(survivor.name);
  if (seen == observed.nodes.end() || !seen->second.state) {
    throw Error(ErrorKind::invalid, "{} {}", survivor.name,
                seen == observed.nodes.end() || seen->second.blank ? "has lost its disk"
                : seen->second.unreachable.empty()                 ? "is stopped"
                                                                   : "does not answer: " + seen->second.unreachable)
        .next("`slipway status` says which controller to recover from, if any");
  }
  if (!cluster.etcd_members.contains(survivor.name) || !agents.vitals(survivor).has_etcd_data) {
    throw Error(ErrorKind::invalid, "{} does not have etcd's data", survivor.name)
        .next("name another controller, or use `slipway restore`");
  }
}

}  // namespace

void restore(Workspace& workspace, engine::Request request, const OpenBackup& backup, const std::string& command,
             const Consent& consent) {
  const BackupManifest& manifest = backup.contents.manifest;
  const StoreCopy& copy = backup.contents.state;
  const RestoreInProgress rescue{command, manifest.snapshot_sha256};
  const std::optional<Cluster> stored = workspace.store.cluster();
  if (stored && stored->id != copy.cluster.id && !is_one_of(copy.cluster.id, stored->ancestors)) {
    throw Error(ErrorKind::invalid, "the backup is of another cluster: {} (id {}), and not {} (id {})",
                copy.cluster.name, copy.cluster.id, stored->name, stored->id)
        .next("to make a new cluster of it, give -f a spec with a name that the store does not have");
  }
  plan::refuse_other_ranges(backup.spec(), request.spec);
  if (request.restores == 0)
    request.message = fmt::format("restore of the backup from {}{}{}", manifest.time,
                                  request.message.empty() ? "" : ": ", request.message);

  if (stored && resume_last_apply(workspace, request, consent)) return;
  if (!stored) {
    consent({}, fmt::format("Make cluster {} on {}, with the data that {} had at {}?", request.spec.name,
                            count_of(wanted_nodes(request.spec).size(), "new node"), copy.cluster.name, manifest.time));
  }
  const auto operation = stored ? begin(workspace, request) : begin_new_cluster(workspace, request, backup, rescue);
  refuse_other_releases(backup.assets(), operation->cluster().assets.value(), "the backup");
  Refounding refounding(workspace, *operation, rescue);
  if (stored) {
    Strings notes = refounding.notes();
    if (stored->id != copy.cluster.id)
      notes.push_back(fmt::format("the backup is of {} (id {}), which this cluster was once restored from",
                                  copy.cluster.name, copy.cluster.id));
    consent(notes, refounding.is_founded() ? "Finish the restore?"
                                           : fmt::format("Put cluster {} back to {}, and lose every write since?",
                                                         stored->name, manifest.time));
  }
  const bool is_founded = refounding.is_founded();
  refounding.gather_nodes();
  if (!is_founded) {
    refounding.prepare(backup.contents.snapshot, false);
    refounding.switch_over(&copy);
  }
  refounding.finish(&copy);
}

void recover(Workspace& workspace, engine::Request request, const RosterEntry& survivor, const Consent& consent) {
  if (survivor.role != Role::controller)
    throw Error(ErrorKind::invalid, "{} is a worker, and has none of etcd's data", survivor.name);
  if (is_one_of(survivor.name, request.options.skip))
    throw Error(ErrorKind::invalid, "{} cannot be skipped", survivor.name);
  const Cluster cluster = workspace.cluster();
  request.message =
      fmt::format("recovery from {}{}{}", survivor.name, request.message.empty() ? "" : ": ", request.message);
  if (resume_last_apply(workspace, request, consent)) return;
  const auto operation = begin(workspace, request);
  refuse_other_releases(cluster.assets.value(), operation->cluster().assets.value(), "the data");
  Refounding refounding(workspace, *operation,
                        {fmt::format("slipway recover {} -c {}", survivor.name, cluster.name), survivor.name});
  check_survivor(cluster, refounding, survivor, workspace.shared_agents());

  const bool is_founded = refounding.is_founded();
  Strings notes = refounding.notes();
  const auto is_there = [&](const RosterEntry& node) {
    const auto seen = refounding.observed().nodes.find(node.name);
    return seen != refounding.observed().nodes.end() && (seen->second.state || !seen->second.machine->running);
  };
  const std::vector<RosterEntry> members = cluster.serving_controllers();
  if (!cluster.rescue && 2 * std::ranges::count_if(members, is_there) > std::ssize(members))
    notes.emplace_back(
        "most controllers are still there: if they can be started and reach each other, quorum returns with no loss");
  consent(notes, is_founded
                     ? "Finish the recovery?"
                     : fmt::format("Found etcd anew from the data on {}, and lose any write that had not reached it?",
                                   survivor.name));

  if (is_founded) {
    refounding.gather_nodes();
  } else {
    // First, so that no controller which starts can change its data, and so that its database is whole.
    refounding.commit();
    operation->say(survivor.name, "stopping its control plane");
    operation->retry(survivor.name, [&] { workspace.shared_agents().halt(survivor, refounding.era()); });
    const os::TempDir folder = workspace.assets.scratch();
    const os::Path database = folder.path() / "etcd.db";
    operation->say(survivor.name, "copying its data");
    operation->retry(survivor.name, [&] {
      os::write_pieces(database, [&](const auto& sink) { workspace.shared_agents().salvage(survivor, sink); });
    });
    refounding.gather_nodes();
    refounding.prepare(database, true);
    refounding.switch_over(nullptr);
  }
  refounding.finish(nullptr);
}

std::unique_ptr<OpenBackup> backup_for_rollback(Workspace& workspace, const Revision& target) {
  std::vector<FoundBackup> all = list_backups(workspace);
  std::ranges::reverse(all);
  for (const FoundBackup& found : all) {
    if (found.entry.kind != backup_kind::kBeforeUpgrade) continue;
    try {
      auto backup = std::make_unique<OpenBackup>(workspace, found, workspace.keys().backup_key);
      const auto matches = [&](const std::string& name) {
        return backup->assets().program(name).version.minor == target.assets.program(name).version.minor;
      };
      if (matches(kApiserver) && matches(kEtcd)) return backup;
    } catch (const Error& error) {
      workspace.progress.warn(error.what());
    }
  }
  return nullptr;
}

}  // namespace slipway::app

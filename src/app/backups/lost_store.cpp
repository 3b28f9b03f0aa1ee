#include "app/backups/lost_store.h"

#include <set>

#include "adapters/os/user.h"
#include "adapters/pki/certificates.h"
#include "app/access/issued.h"
#include "app/workspace/store_copy.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "engine/change.h"
#include "engine/observe.h"
#include "engine/steps/identity.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"
#include "providers/local/files.h"

namespace slipway::app {
namespace {

StoreCopy latest_of(const std::vector<StoreCopy>& copies) {
  std::set<std::string> ids;
  for (const StoreCopy& copy : copies) ids.insert(copy.cluster.id);
  if (ids.size() > 1) {
    throw Error(ErrorKind::invalid, "several clusters have the name {}: those with the ids {}", copies[0].cluster.name,
                join({ids.begin(), ids.end()}, ", "))
        .next(fmt::format("give --copy the file {} of one of their controllers", layout::kStoreCopy));
  }
  return std::ranges::max(copies, {}, [](const StoreCopy& copy) {
    return std::tuple(copy.keys.generation, copy.cluster.revision, copy.time);
  });
}

ClusterKeys with_new_operators(const StoreCopy& copy) {
  ClusterKeys keys = copy.keys;
  const ClusterKeys fresh = pki::new_cluster_keys(fmt::format("{} {}", copy.cluster.name, ++keys.generation));
  keys.authorities[authority::kOperators] = fresh.authorities.at(authority::kOperators);
  keys.backup_key = fresh.backup_key;
  keys.backup_recipient = fresh.backup_recipient;
  return keys;
}

// A local machine takes the new authority only while it runs.
void start_local_machines(engine::Operation& operation) {
  engine::start_network(operation, {Action::start_network, operation.spec.name});
  const std::vector<RosterEntry> roster = operation.cluster().roster;
  const Observed observed = operation.machines().observe();
  operation.for_each(roster.size(), [&](size_t i) {
    if (!observed.nodes.contains(roster[i].name)) return;
    try {
      engine::start_machine(operation, {.action = Action::start_machine, .target = roster[i].name});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      operation.world.progress.warn(roster[i].name + ": " + error.what());
    }
  });
}

// The nodes that obey this store from now on.
std::vector<RosterEntry> take_over(engine::Operation operation) {
  const Cluster cluster = operation.cluster();
  if (!operation.spec.on_hosts()) start_local_machines(operation);
  Observed observed = engine::observe(operation);
  std::vector<RosterEntry> nodes;
  for (const RosterEntry& node : cluster.roster) {
    if (observed.nodes[node.name].distrusted || observed.nodes[node.name].state) {
      nodes.push_back(node);
    } else {
      operation.world.progress.warn(
          node.name +
          (node.joined && !cluster.hosts.contains(node.name)
               ? " joined by a token, and obeys only the lost key: list its host in the spec, and apply that"
               : " cannot be reached; once it is back, `slipway apply` takes it over"));
    }
  }
  if (std::ranges::count(nodes, Role::controller, &RosterEntry::role) == 0)
    throw Error(ErrorKind::failed, "no controller can be reached").next("start one, and run this again");
  operation.for_each(nodes.size(), [&](size_t i) {
    with_context(nodes[i].name, [&] { engine::install_trust(operation, nodes[i]); });
  });
  return nodes;
}

}  // namespace

StoreCopy copy_on_hosts(Workspace& workspace, const Spec& spec, const std::string& node) {
  std::vector<StoreCopy> copies;
  Strings failures;
  for (const auto& [name, group] : wanted_nodes(spec)) {
    if (group->role != Role::controller || (!node.empty() && name != node)) continue;
    try {
      std::string text;
      if (!workspace.machines().read(name, layout::kStoreCopy, [&](std::string_view bytes) { text += bytes; }))
        throw Error(ErrorKind::failed, "it has no {}", layout::kStoreCopy);
      auto copy = decode_stored<StoreCopy>(text, layout::kStoreCopy);
      if (copy.cluster.name != spec.name)
        throw Error(ErrorKind::failed, "it is a node of cluster {}", copy.cluster.name);
      copies.push_back(std::move(copy));
    } catch (const Error& error) {
      failures.push_back(name + ": " + error.what());
    }
  }
  if (copies.empty() && failures.empty()) throw Error(ErrorKind::invalid, "the spec lists no controller \"{}\"", node);
  if (copies.empty()) throw Error(ErrorKind::failed, "{}", join(failures, "\n"));
  for (const std::string& failure : failures) workspace.progress.warn(failure);
  return latest_of(copies);
}

StoreCopy copy_on_local_machines(const std::string& cluster, const std::string& node) {
  os::require_root("reading a local cluster's machines");
  std::vector<StoreCopy> copies;
  for (const std::string& id : os::list_directory(local::machines_root())) {
    if (!is_dns_label(id)) continue;
    const local::ClusterFolder folder(local::machines_root() / id);
    for (const std::string& name : os::list_directory(folder.path() / "machines")) {
      const os::Path file = folder.machine_folder(name) / "root" / os::Path(layout::kStoreCopy).relative_path();
      if ((!node.empty() && name != node) || !os::exists(file)) continue;
      try {
        if (StoreCopy copy = copy_in_file(file); copy.cluster.name == cluster && copy.cluster.id == id)
          copies.push_back(std::move(copy));
      } catch (const Error&) {
        // It may well be another cluster's, and the other controllers have their own.
      }
    }
  }
  if (!copies.empty()) return latest_of(copies);
  throw Error(ErrorKind::invalid, "this host has no controller{} of a local cluster {}", node.empty() ? "" : " " + node,
              cluster)
      .next("for a cluster on hosts, give -f its spec");
}

StoreCopy copy_in_file(const std::string& file) {
  try {
    auto copy = decode_stored<StoreCopy>(os::read_file(file), file);
    if (!is_dns_label(copy.cluster.id) || !copy.specs.contains(std::to_string(copy.cluster.revision)))
      throw Error(ErrorKind::invalid, "{} is not a controller's {}", file, layout::kStoreCopy);
    return copy;
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what());
  }
}

bool is_half_rebuilt(const Cluster& stored, const StoreCopy& copy) {
  return stored.id == copy.cluster.id && stored.revision == copy.cluster.revision &&
         stored.keys.generation == copy.keys.generation + 1 &&
         stored.keys.backup_recipient != copy.keys.backup_recipient;
}

bool keeps_its_keys(store::ClusterStore& store, const StoreCopy& copy) {
  const std::optional<ClusterKeys> own = store.keys();
  if (!own || own->generation < copy.keys.generation) return false;
  // A cluster that was restored from another shares every key with it but the operators'.
  if (own->generation == copy.keys.generation) return bundles_of(*own) == copy.cluster.authorities;
  return own->backup_recipient == copy.keys.backup_recipient ||
         own->authorities.at(authority::kKubernetes).certificate ==
             copy.keys.authorities.at(authority::kKubernetes).certificate;
}

Strings admit_recovery(store::ClusterStore& store, const StoreCopy& copy, const std::string& store_name) {
  const Strings damaged = store.damaged_files();
  const std::optional<Cluster> stored = store.cluster();
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::invalid, "the store {} has {}", store_name, why)
        .next("if that is out of date, give --state a new folder");
  };
  if (stored && damaged.empty() && !is_half_rebuilt(*stored, copy))
    refuse(fmt::format("a cluster {} already", stored->name));
  if (damaged.empty()) return {};
  if (stored ? stored->id != copy.cluster.id : store.keys() && !keeps_its_keys(store, copy))
    refuse(fmt::format("another cluster {} than the copy is of, or older keys", copy.cluster.name));
  if (stored && !keeps_its_keys(store, copy) && stored->keys.generation > copy.keys.generation &&
      !is_half_rebuilt(*stored, copy)) {
    throw Error(ErrorKind::invalid, "the copy has older keys than those that the store has lost")
        .next("name a controller that took part in the last rotation");
  }
  return {
      fmt::format("it replaces {}; what is there now is kept beside it, as FILE.damaged-TIME", join(damaged, ", "))};
}

void rebuild_store(Workspace& workspace, const StoreCopy& copy, const std::optional<Secret>& backup_key,
                   Duration patience, engine::Approver& approver) {
  store::ClusterStore& store = workspace.store;
  // Whatever is whole stays, since it may be newer than the copy.
  const bool keeps_keys = keeps_its_keys(store, copy);
  const ClusterKeys keys = keeps_keys   ? workspace.keys()
                           : backup_key ? unsealed_keys(copy, *backup_key)
                                        : with_new_operators(copy);
  const std::optional<Cluster> stored = store.cluster();
  store.rebuild_secret_index();
  put_secrets_back(store, copy);
  put_revocations_back(workspace, copy.revocations);
  for (const Revision& entry : copy.cluster.history) {
    if (!stored || !store.has_spec(entry.number)) store.save(entry.number, spec_in(copy, entry.number));
  }
  if (backup_key && !(store.cloud_record() && keeps_keys)) put_cloud_back(store, copy, *backup_key);
  if (!keeps_keys) store.save(keys);
  store.save(workspace.world().pki.observer(keys));
  Cluster cluster = stored && store.has_spec(stored->revision) ? *stored : copy.cluster;
  std::erase_if(cluster.history, [&](const Revision& entry) {
    if (store.has_spec(entry.number)) return false;
    workspace.progress.warn(fmt::format("revision {} leaves the history, since no copy has its spec", entry.number));
    return true;
  });
  note_keys(cluster, keys);
  store.save(cluster);

  const engine::Request request{.spec = workspace.spec(), .patience = patience};
  if (request.spec.draws_hosts()) workspace.machines().assign_hosts(request.spec);
  const std::vector<RosterEntry> nodes = keys.generation == copy.keys.generation
                                             ? std::vector<RosterEntry>{}
                                             : take_over({workspace.world(), request, cluster});
  engine::intent::Reconnect reconnect;
  for (const RosterEntry& node : nodes) reconnect.nodes.push_back(node.name);
  // It also puts this store's lock above those of the lost one.
  engine::change(workspace, "state recover", reconnect, request, approver);
  for (const std::string& failure : workspace.copy_store()) workspace.progress.warn(failure);
}

}  // namespace slipway::app

// The steps that put a snapshot in place of etcd's data, and start the cluster on it.
#include "core/model/layout.h"
#include "core/render/node.h"
#include "engine/revisions.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"
#include "engine/steps/rotation.h"
#include "engine/steps/steps.h"
#include "engine/steps/trial.h"

#include "base/encoding.h"

namespace slipway::engine {
namespace {

void on_each(Operation& operation, const Strings& names, const std::function<void(const RosterEntry&)>& work) {
  operation.for_each(names.size(), [&](size_t i) { on_node(names[i], [&] { work(operation.node(names[i])); }); });
}

// Makes the record say which of Slipway's own objects a backup brings back, so that the next plan mends them.
void expect_objects_of(const Cluster& earlier, Cluster& cluster) {
  cluster.has_addons = cluster.has_addons || earlier.has_addons;
  cluster.manifests = earlier.manifests;
  cluster.manifests_tried = earlier.manifests_tried;
  cluster.marks.clear();
  for (const RosterEntry& node : cluster.roster) {
    if (!earlier.marks.contains(node.name)) continue;
    cluster.marks[node.name] = earlier.marks.at(node.name);
    // The empty key is no label, and makes them due.
    cluster.marks[node.name].labels[""] = "";
  }
}

// Returns the ids of the members, by node. Those that are `away` have only to be listed.
StringMap await_members(Operation& operation, const Strings& away) {
  const std::vector<RosterEntry> founders = operation.cluster().serving_controllers();
  StringMap members;
  operation.wait_for("etcd", [&]() -> std::string {
    const plan::Quorum quorum = survey_etcd(operation, away);
    for (const RosterEntry& node : founders) {
      const EtcdMember* member = quorum.member_of(node);
      if (!is_one_of(node.name, away)) {
        const std::string awaited = awaited_by(node, operation.agents().status(node), {component::kEtcd});
        if (member == nullptr || !member->healthy)
          return node.name + " is " + (awaited.empty() ? "not healthy" : awaited);
      }
      if (member == nullptr) return node.name + " is not listed";
      members[node.name] = member->id;
    }
    return "";
  });
  return members;
}

}  // namespace

// It is another cluster with the same past, so that the first, if it still runs, shares no machine and no backups'
// names.
void restore_keys(Operation& operation, const Step&) {
  const ports::World& world = operation.world;
  const Cluster& earlier = operation.restore.backup->state.cluster;
  ClusterKeys keys = operation.restore.backup->keys();
  keys.authorities[authority::kOperators] =
      world.pki.create_keys(operation.spec.name).authorities.at(authority::kOperators);
  keys.other_authorities.erase(authority::kOperators);
  world.store.keep_offered_secrets();
  world.store.save(keys);
  world.store.save(world.pki.observer(keys));
  add_revision(operation, [&](Cluster& cluster) {
    cluster.id = sha256_hex(keys.authorities.at(authority::kOperators).certificate).substr(0, 12);
    note_keys(cluster, keys);
    cluster.era = earlier.era;
    cluster.enforces_policies = earlier.enforces_policies;
    cluster.rescue = operation.restore.record;
    cluster.ancestors = earlier.ancestors;
    cluster.ancestors.push_back(earlier.id);
    cluster.tombstones = earlier.tombstones;
    for (const RosterEntry& node : earlier.roster) cluster.tombstones.push_back(node.id);
  });
}

void record_restore(Operation& operation, const Step& step) {
  const RestoreRun& run = operation.restore;
  const auto note = [&](Cluster& cluster) {
    if (run.era != 0) {
      cluster.rescue = run.record;
      cluster.era = run.era;
    }
    cluster.finishing.reset();
    const std::map<std::string, Host> listed = hosts_of(operation.spec);
    for (const std::string& name : step.machines) {
      add_tombstone(cluster, *cluster.find_node(name));
      drop_from_roster(cluster, name);
      if (!listed.contains(name)) cluster.hosts.erase(name);
    }
  };
  const Cluster cluster = operation.cluster();
  const bool has_revision = cluster.rescue && cluster.rescue->source == run.record.source && is_recorded(operation) &&
                            cluster.history.back().restores == operation.request.restores;
  if (!has_revision) return add_revision(operation, note);
  note_another_attempt(operation);
  operation.record(note);
}

void stop_control_plane(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  operation.say(node.name, "stopping its control plane");
  operation.retry("its agent", [&] { operation.agents().halt(node, operation.restore.era); });
}

void copy_etcd_data(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  RestoreRun& run = operation.restore;
  operation.say(node.name, "copying its data");
  run.snapshot = operation.world.assets.scratch_file();
  operation.retry("its agent", [&] { run.sha256 = operation.agents().salvage(node, run.snapshot); });
}

void send_snapshot(Operation& operation, const Step& step) {
  const RestoreRun& run = operation.restore;
  const Cluster cluster = operation.cluster();
  const RosterEntry node = operation.node(step.target);
  const Program& tool = restorer_in(*cluster.assets);
  EtcdRestore order{run.era, {}, run.sha256, layout::asset(tool.sha256, tool.name), run.backup == nullptr};
  for (const std::string& name : step.machines)
    order.peer_urls[name] =
        "https://" + Endpoint{operation.node(name).addresses.front(), operation.spec.etcd.peer_port}.str();
  operation.say(node.name, "taking the snapshot in");
  stage_for(operation, render::node_config(operation.spec, cluster, node));
  operation.retry("its agent", [&] { operation.agents().prepare(node, order, run.snapshot); });
}

void replace_etcd_ca(Operation& operation, const Step&) {
  ClusterKeys keys = operation.keys();
  keys.authorities[authority::kEtcd] = fresh_keys(operation).authorities.at(authority::kEtcd);
  keys.other_authorities.erase(authority::kEtcd);
  if (const auto& backup = operation.restore.backup) keep_reading(keys, backup->state.keys);
  operation.change_keys(std::move(keys));
}

void switch_etcd_data(Operation& operation, const Step& step) {
  const RestoreRun& run = operation.restore;
  on_each(operation, step.machines, [&](const RosterEntry& node) {
    operation.say(node.name, "setting its old data aside");
    operation.retry("its agent", [&] { operation.agents().adopt(node, run.era); }, {.to_the_end = true});
  });
  // No member starts on the new data before this is written, so a second run knows whether it may have been used.
  operation.record([&](Cluster& cluster) {
    cluster.etcd_members.clear();
    for (const std::string& name : step.machines) cluster.etcd_members[name] = "";
    cluster.rescue.value().founded = true;
    cluster.created = true;
    if (run.backup) expect_objects_of(run.backup->state.cluster, cluster);
  });
}

void start_etcd(Operation& operation, const Step& step) {
  const Cluster cluster = operation.cluster();
  on_each(operation, step.machines, [&](const RosterEntry& node) {
    const bool is_member = cluster.etcd_members.contains(node.name);
    if (node.role == Role::controller && !is_member) return;
    const std::optional<NodeConfig> config = state_of(operation, node).config;
    if (!config || config->find(component::kKubelet) == nullptr) load_images(operation, node);
    operation.say(node.name, is_member ? "starting etcd" : "restarting its kubelet");
    Strings components = component::kOfEveryNode;
    components.push_back(component::kEtcd);
    // A trial that was cut short has nothing to go back to now.
    operation.retry("its agent", [&] { operation.agents().keep_config(node); });
    // An earlier run may have got as far as starting the API on this data.
    const bool has_new_data = config && config->era == cluster.era;
    deliver(operation, node, components, Trial::no, has_new_data ? Strings{} : component::kApiAndItsClients);
  });
  Strings away;
  for (const RosterEntry& node : cluster.controllers()) {
    if (!is_one_of(node.name, step.machines)) away.push_back(node.name);
  }
  const StringMap members = await_members(operation, away);
  operation.record([&](Cluster& record) { record.etcd_members = members; });
}

void start_api(Operation& operation, const Step& step) {
  // The leases' holders have all ended, and their successors would wait for each to run out.
  Strings stale = {"masterleases/", "leases/kube-system/" + component::kControllerManager,
                   "leases/kube-system/" + component::kScheduler, "leases/" + layout::kNamespace + "/"};
  // No revoked kubeconfig works for even a moment.
  for (const std::string& name : operation.world.bindings.revoked_bindings())
    stale.push_back("clusterrolebindings/" + name);
  for (std::string& key : stale) key = etcd_prefix(operation.spec) + "/" + key;
  const bool has_holders = std::ranges::any_of(step.machines, [&](const std::string& name) {
    return state_of(operation, operation.node(name)).config.value().find(component::kApiserver) != nullptr;
  });
  if (!has_holders)
    operation.retry("etcd", [&] { operation.agents().forget(operation.node(step.machines.front()), stale); });
  operation.machines().expose_api(render::api_backends(operation.spec, operation.cluster()));
  on_each(operation, step.machines, [&](const RosterEntry& node) {
    operation.say(node.name, "starting its control plane");
    deliver(operation, node, component::kApiAndItsClients, Trial::no);
    prove(operation, node, {component::kApiserver});
  });
  operation.retry("the API", [&] { operation.kubernetes().check_ready(); });
}

}  // namespace slipway::engine

// Taking a cluster down.
#include "engine/intents/proposal.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

void check_destroyable(const Change& change, const Cluster& cluster, const Strings& skip) {
  const Spec& spec = change.request.spec;
  if (cluster.created && spec.deletion_protection)
    throw Error(ErrorKind::invalid, "cluster {} has deletionProtection", cluster.name)
        .next("set it to false in the spec, and apply that first");
  if (!skip.empty() && !spec.lists_hosts())
    throw Error(ErrorKind::invalid, "--skip is for hosts, and {} machines all go",
                spec.in_cloud() ? "a cloud's" : "a local cluster's");
  for (const std::string& name : skip) {
    if (cluster.find_node(name) == nullptr && !cluster.hosts.contains(name) && !hosts_of(spec).contains(name))
      throw Error(ErrorKind::invalid, "cluster {} has no node \"{}\" to skip", cluster.name, name);
  }
  const bool is_local = !spec.on_hosts() && !spec.is_existing();
  if (is_local && cluster.created && change.world.cleanup.is_store_shared() &&
      change.world.machines.observe().nodes.empty()) {
    throw Error(ErrorKind::invalid, "the machines of the local cluster {} are not on this host", cluster.name)
        .next(
            "destroy it where they are; or if they are gone, `slipway state move` it to a folder and destroy it there");
  }
}

// Consent to the rest never decides it.
bool deletes_volumes(const Change& change, const intent::Destroy& wanted, const Cluster& cluster,
                     const Deletions& volumes) {
  if (volumes.empty() || wanted.cloud_volumes) return wanted.cloud_volumes.value_or(false);
  Strings names;
  for (const Deletion& volume : volumes) names.push_back(volume.name);
  const std::string facts =
      fmt::format("Kubernetes has made {} in the cloud: {}", count_of(names.size(), "volume"), join(names, ", ")) +
      (cluster.ancestors.empty() ? "" : "; the cluster that this one was restored from may use them too");
  if (const auto answer = change.approver->consent().unattended
                              ? std::nullopt
                              : change.approver->ask(facts + ". Delete them, with all their data?"))
    return *answer;
  throw Error(ErrorKind::invalid, "{}\nit is not said what becomes of them", facts)
      .next("add --volumes keep, or --volumes delete");
}

void plan_emptying(const Change& change, const intent::Destroy& wanted, const Operation& operation, Plan& plan) {
  std::optional<CloudLeftovers> found;
  try {
    found = change.world.cleanup.cloud_leftovers();
  } catch (const Error& error) {
    plan.warnings.push_back(give_up_on_cloud(operation, error));
  }
  if (!found) return;
  Deletions volumes;
  for (const CloudVolume& volume : found->volumes) {
    if (volume.is_deletable) volumes.push_back({Deletion::Kind::cloud_volume, volume.str(), volume.id});
  }
  const Cluster cluster = operation.cluster();
  if (!deletes_volumes(change, wanted, cluster, volumes)) volumes.clear();
  if (!volumes.empty() && !cluster.ancestors.empty())
    plan.warnings.emplace_back(
        "this cluster was restored from another's backup, and the other may use the same volumes");
  plan.append(std::vector<Step>{
      {.action = Action::empty_cloud,
       .target = cluster.name,
       .reason = fmt::format("have Kubernetes delete {} and {}", count_of(found->balancers.size(), "load balancer"),
                             count_of(volumes.size(), "volume")),
       .deletions = volumes}});
}

}  // namespace

Proposal propose(Change& change, const intent::Destroy& wanted) {
  Request request = change.request;
  request.as_recorded = true;
  request.force = wanted.force;
  const Spec& spec = request.spec;
  const Cluster cluster = spec.is_existing() ? change.world.store.cluster().value() : change.cluster();
  check_destroyable(change, cluster, request.options.skip);
  if (wanted.skip_silent_pool_hosts)
    std::ranges::copy(change.world.pools.silent_nodes(), std::back_inserter(request.options.skip));

  Proposal proposal{change.open(request)};
  Plan& plan = proposal.plan;
  const auto then = [&](Action action, const std::string& reason, const Deletions& deletions = {}) {
    plan.append(
        std::vector<Step>{{.action = action, .target = cluster.name, .reason = reason, .deletions = deletions}});
  };
  if (spec.on_hosts() && cluster.created)
    then(Action::save_last_backup, "fetch a last backup into the store, and check it");
  if (spec.in_cloud()) plan_emptying(change, wanted, *proposal.operation, plan);
  const std::string what = spec.in_cloud()   ? "its machines, their volumes and its network"
                           : spec.on_hosts() ? "etcd's data and all else that Slipway put on its hosts"
                                             : "its machines and all the data on them";
  if (!spec.is_existing()) {
    Deletions nodes;
    for (const RosterEntry& node : cluster.roster) {
      if (!is_one_of(node.name, request.options.skip)) nodes.push_back({Deletion::Kind::node, node.name, node.id});
    }
    then(Action::destroy_machines, "delete " + what, nodes);
  }
  if (spec.lists_hosts() && change.world.pools.has_leases())
    then(Action::return_all_hosts, "give its hosts back to their pools");
  then(Action::erase_cluster,
       spec.is_existing() ? "delete its keys, secrets and history from the store"
                          : "delete its secrets, its history and all keys but the backup key from the store",
       {{Deletion::Kind::cluster, cluster.name, cluster.id}});
  for (const std::string& name : request.options.skip) plan.warnings.push_back(name + " is left as it is");

  proposal.named = plan.deletions();
  proposal.question = spec.is_existing()
                          ? fmt::format("Forget cluster {}? It goes on running, with its add-ons.", cluster.name)
                          : fmt::format("Destroy cluster {}, with {}?", cluster.name, what);
  return proposal;
}

}  // namespace slipway::engine

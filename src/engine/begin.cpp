#include "engine/begin.h"

#include "base/trace.h"
#include "core/plan/changes.h"
#include "engine/change.h"
#include "engine/observe.h"
#include "engine/revisions.h"

namespace slipway::engine {
namespace {

void check_names(const Request& request, const Cluster& cluster) {
  const std::string& only = request.options.only;
  if (!only.empty() && std::ranges::count(cluster.roster, only, &RosterEntry::group) == 0)
    group_named(request.spec, only);
  for (const std::string& name : request.options.skip) {
    const bool is_wanted = std::ranges::count(wanted_nodes(request.spec), name, &WantedNode::name) > 0;
    if (cluster.find_node(name) == nullptr && !is_wanted)
      throw Error(ErrorKind::invalid, "cluster {} has no node \"{}\" to skip", request.spec.name, name);
  }
  if (!cluster.created && !request.options.restoring && (!only.empty() || !request.options.skip.empty())) {
    throw Error(ErrorKind::invalid, "--only and --skip are for a cluster that has been ready once");
  }
}

StringMap stamps_for(const Spec& spec, ports::Store& store) {
  const Strings names = secret_names(spec);
  const StringMap all = names.empty() ? StringMap{} : store.secret_stamps();
  StringMap stamps;
  for (const std::string& name : names) {
    if (!all.contains(name)) {
      throw Error(ErrorKind::invalid, "the spec names the secret {}, and the store has none of that name", name)
          .next(fmt::format("`slipway secret set {} -c {}` stores one", name, spec.name));
    }
    stamps[name] = all.at(name);
  }
  return stamps;
}

// The record follows the keys, if a command was cut short between saving the one and the other.
void follow_keys(const ports::World& world, Cluster& cluster) {
  std::optional<ClusterKeys> keys = world.store.keys();
  if (!keys) return;
  if (keys->generation < cluster.keys.generation) {
    throw Error(ErrorKind::failed, "the store's keys for cluster {} are older than its record", cluster.name)
        .next("put the latest ones back, or make a new store with `slipway state recover`");
  }
  if (facts_of(*keys) == cluster.keys) return;
  world.store.save(world.pki.observer(*keys));
  note_keys(cluster, *keys);
  world.store.save(cluster);
}

void resolve_members(const ports::World& world, Spec before, Request& request, Cluster& cluster) {
  // A group that is to grow takes back any node whose removal did not get far, before it makes a new one.
  for (const RosterEntry& node : cluster.roster) {
    const NodeGroup* was = group_of(before, node.name);
    const NodeGroup* group = group_of(request.spec, node.name);
    if (was == nullptr || group == nullptr || was->hosts || group->count <= was->count ||
        node_number(*group, node.name) == 0 || is_one_of(node.name, cluster.deleting))
      continue;
    std::vector<int>& numbers = before.headcount.numbers.try_emplace(was->name, resized({}, was->count)).first->second;
    const int number = node_number(*group, node.name);
    if (std::ssize(numbers) < group->count && !is_one_of(node.name, cluster.surge) &&
        !std::ranges::binary_search(numbers, number))
      numbers.insert(std::ranges::lower_bound(numbers, number), number);
  }
  if (const auto& asked = request.headcount) {
    for (const auto& [group, numbers] : asked->numbers) before.headcount.numbers[group] = numbers;
    for (const auto& [node, zone] : asked->zones) before.headcount.zones[node] = zone;
  }
  settle_headcount(request.spec, before);
  world.pools.choose_hosts(request.spec);
  world.connector.expect_nodes(request.spec);
  cluster.headcount = request.spec.headcount;
}

}  // namespace

std::shared_ptr<Operation> begin(const ports::World& world, Request request, std::shared_ptr<Approval> approval) {
  const trace::Span span("reading the store");
  Cluster cluster = world.store.cluster().value_or(Cluster{.name = request.spec.name});
  refuse_if_newer(cluster);
  if (request.as_recorded)
    return std::make_shared<Operation>(world, std::move(request), std::move(cluster), std::move(approval));
  if (!cluster.id.empty() && world.store.fence().epoch != 0) follow_keys(world, cluster);
  if (!cluster.id.empty()) adopt(cluster, world.connector.joined());
  Spec latest = cluster.id.empty() ? Spec{} : world.store.spec(cluster.revision);
  latest.headcount = cluster.headcount;
  resolve_members(world, latest, request, cluster);
  check_names(request, cluster);
  add_loaded_images(cluster, world.connector.unrecorded_images());
  cluster.secret_stamps = stamps_for(request.spec, world.store);
  for (const auto& [name, host] : hosts_of(request.spec)) {
    if (!is_one_of(name, request.options.skip) || !cluster.hosts.contains(name)) cluster.hosts[name] = host;
  }
  if (!cluster.id.empty()) {
    plan::refuse_illegal_fields(latest, request.spec, cluster);
    if (const Revision* good = cluster.last_good(); request.spec.in_cloud())
      plan::refuse_lost_zones(good != nullptr ? world.store.spec(good->number) : latest, latest, request.spec, cluster);
    if (!request.options.restoring && !cluster.existing) plan::refuse_distant_release(request.spec, cluster);
    // A release that a failed attempt chose, and that the spec does not pin, is not kept on its account.
    const Revision* base = request.restores != 0 ? &rollback_target(cluster, request.restores) : cluster.last_good();
    const bool returns =
        base != nullptr &&
        (request.restores != 0 || (latest != request.spec && world.store.spec(base->number) == request.spec));
    cluster.assets = returns ? base->assets : world.assets.update(latest, cluster.assets.value(), request.spec);
    // One that the spec now asks for is no longer for the rollout alone.
    for (const WantedNode& node : wanted_nodes(request.spec)) std::erase(cluster.surge, node.name);
  }
  auto operation = std::make_shared<Operation>(world, std::move(request), std::move(cluster), std::move(approval));
  if (world.store.fence().epoch != 0) fence_agents(*operation);
  return operation;
}

}  // namespace slipway::engine

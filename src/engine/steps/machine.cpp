// The steps that put a machine into the roster, and take it out again.
#include "core/model/retention.h"
#include "core/render/manifests.h"
#include "engine/steps/drain.h"
#include "engine/steps/identity.h"
#include "engine/steps/members.h"
#include "engine/steps/steps.h"
#include "engine/volumes.h"

namespace slipway::engine {
namespace {

RosterEntry roster_entry(const Spec& spec, const Machine& machine, const std::string& public_key) {
  const NodeGroup& group = *group_of(spec, machine.name);
  RosterEntry entry{machine.name, node_id(public_key), group.name,     group.role,
                    {},           public_key,          machine.traits, machine.machine_id};
  entry.placement = machine.placement;
  for (const Cidr& services : spec.network.service_cidrs) {
    const auto address = of_family(machine.addresses, services.family());
    if (!address) throw Error(ErrorKind::failed, "its machine has no {} address", family_name(services.family()));
    entry.addresses.push_back(*address);
  }
  return entry;
}

// False only if the provider says that the machine is gone, or is another.
bool has_disk(Operation& operation, const RosterEntry& node) {
  if (!operation.machines().observe().nodes.contains(node.name)) return false;
  try {
    return operation.machines().public_key(node.name) == node.public_key;
  } catch (const Error&) {
    return true;
  }
}

void empty_for_deletion(Operation& operation, const std::string& name) {
  drain_for_a_turn(operation, name);
  try {
    refuse_to_lose_volumes(operation, name);
  } catch (const Error&) {
    end_turn(operation, name);
    throw;
  }
}

// The backups on a controller's disk must not go with it.
void hand_over_backups(Operation& operation, const RosterEntry& node) {
  if (node.role != Role::controller) return;
  std::vector<RosterEntry> others = operation.cluster().roster;
  std::erase(others, node);
  try {
    operation.agents().hand_over_backups(node, backup_holders(others));
  } catch (Error& error) {
    if (error.kind() == ErrorKind::conflict) {
      throw std::move(error).next("mend that and run this again, or delete backups with `slipway backup remove`");
    }
    if (!is_passing(error) && error.cause() != Cause::no_such_route) throw;
    operation.world.progress.warn(fmt::format("any backup that only {} has goes with it: {}", node.name, error.what()));
  }
}

void delete_machine(Operation& operation, const std::string& name) {
  operation.say(name, operation.spec.lists_hosts() ? "resetting the host" : "deleting the machine");
  operation.record([&](Cluster& cluster) {
    if (cluster.find_node(name) != nullptr && !is_one_of(name, cluster.deleting)) cluster.deleting.push_back(name);
  });
  operation.machines().destroy(name);
}

// The roster goes last, so that a removal which is interrupted is found and finished.
void remove_from_roster(Operation& operation, const std::string& name) {
  const RosterEntry node = operation.node(name);
  operation.record([&](Cluster& cluster) { add_tombstone(cluster, node); });
  publish_tombstones(operation);
  if (node.joined) operation.retry("the API", [&] { operation.kubernetes().remove(render::joined_manifest(name)); });
  operation.retry("the API", [&] { operation.kubernetes().remove_node(name); });
  operation.record([&](Cluster& cluster) { drop_from_roster(cluster, name); });
}

}  // namespace

void create_machine(Operation& operation, const Step& step) {
  operation.say(step.target, operation.spec.on_hosts() ? "installing the agent" : "making the machine");
  operation.machines().create(operation.spec, step.target);
}

void start_machine(Operation& operation, const Step& step) {
  operation.say(step.target, "starting the machine");
  operation.machines().start(step.target);
  const Cluster cluster = operation.cluster();
  const RosterEntry* entry = cluster.find_node(step.target);
  if (entry == nullptr) return;
  if (operation.machines().public_key(step.target) != entry->public_key) {
    throw Error(ErrorKind::failed, "the machine runs, but it is blank: it does not have the node's key")
        .next("`slipway apply` removes the old node, and makes a new one of it");
  }
  operation.wait_for("its agent", [&]() -> std::string {
    try {
      operation.agents().status(*entry);
      return "";
    } catch (const Error& error) {
      // It runs, and the rest is for an apply.
      if (error.cause() != Cause::unknown_ca) throw;
      return "";
    }
  });
}

void stop_machine(Operation& operation, const Step& step) { operation.machines().stop(step.target); }

void stop_cluster(Operation& operation, const Step&) { operation.machines().stop_all(); }

void reset_host(Operation& operation, const Step& step) { delete_machine(operation, step.target); }

void enroll_node(Operation& operation, const Step& step) {
  const std::string& node = step.target;
  operation.say(node, "enrolling");
  if (operation.cluster().find_node(node) != nullptr) {
    operation.plan_is_stale = true;
    return install_trust(operation, operation.node(node));
  }
  const RosterEntry entry =
      roster_entry(operation.spec, operation.machines().describe(node), operation.machines().public_key(node));
  install_trust(operation, entry);
  const bool surge =
      !operation.spec.lists_hosts() && std::ranges::count(wanted_nodes(operation.spec), node, &WantedNode::name) == 0;
  operation.record([&](Cluster& record) {
    record.roster.insert(std::ranges::lower_bound(record.roster, node, {}, &RosterEntry::name), entry);
    if (surge) record.surge.push_back(node);
  });
}

void forget_node(Operation& operation, const Step& step) {
  const RosterEntry node = operation.node(step.target);
  operation.say(node.name, "removing the lost node");
  if (node.role == Role::controller) remove_member(operation, node);
  if (step.deletes_node() && node.name == operation.request.options.remove && has_disk(operation, node))
    refuse_to_lose_volumes(operation, node.name);
  // One that was only declared lost may still run, and must not come back.
  try {
    if (step.deletes_node() || is_one_of(node.name, operation.cluster().deleting)) delete_machine(operation, node.name);
  } catch (const Error& error) {
    if (!operation.spec.lists_hosts() || !is_passing(error)) throw;
    operation.world.progress.warn(fmt::format(
        "{0} was not reset ({1}); if it comes back, `slipway node reset {0}` does that", node.name, error.what()));
  }
  remove_from_roster(operation, node.name);
  operation.say(node.name, "removed");
}

void remove_node(Operation& operation, const Step& step) {
  const Cluster cluster = operation.cluster();
  const bool is_node = cluster.find_node(step.target) != nullptr;
  if (cluster.etcd_members.contains(step.target)) throw Error(ErrorKind::conflict, "it is still a member of etcd");
  if (is_node && !is_one_of(step.target, cluster.deleting)) {
    empty_for_deletion(operation, step.target);
    hand_over_backups(operation, operation.node(step.target));
  }
  delete_machine(operation, step.target);
  if (is_node) remove_from_roster(operation, step.target);
  operation.say(step.target, "removed");
}

void replace_node(Operation& operation, const Step& step) {
  if (operation.node(step.target).role == Role::controller) {
    // The drain is what may be refused, so it comes while there is still nothing to undo.
    empty_for_deletion(operation, step.target);
    leave_etcd(operation, step);
  }
  remove_node(operation, step);
  operation.plan_is_stale = true;
}

}  // namespace slipway::engine

#include "core/plan/roll.h"

#include "base/error.h"
#include "core/plan/quorum.h"
#include "core/plan/stages.h"

namespace slipway::plan {

namespace {

// A local machine's reboot is a stop and a start, and the roll may have ended between the two.
bool was_left_off(const Cluster& cluster, const Observed& observed, const RosterEntry& node) {
  const auto seen = observed.nodes.find(node.name);
  return cluster.roll && seen != observed.nodes.end() && seen->second.machine && !seen->second.machine->running &&
         observed.objects.contains(node.name) && observed.objects.at(node.name).borrowed;
}

}  // namespace

Plan plan_roll(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options,
               const Strings& rolled) {
  Quorum quorum(cluster, observed.etcd);
  Stages stages;
  std::vector<RosterEntry> nodes;
  Strings done;
  stages.begin();
  for (const RosterEntry& node : cluster.roster) {
    const auto seen = observed.nodes.find(node.name);
    const NodeState* state = seen != observed.nodes.end() && seen->second.state ? &*seen->second.state : nullptr;
    if (state != nullptr && state->previous)
      stages.add(Action::settle_node, node.name, "its last change was interrupted");
    if ((!options.only.empty() && node.group != options.only) || is_one_of(node.name, options.skip)) continue;
    if (is_one_of(node.id, rolled)) {
      done.push_back(node.name);
    } else if (was_left_off(cluster, observed, node)) {
      stages.add(Action::start_machine, node.name, "its reboot was interrupted");
      if (const EtcdMember* member = quorum.member_of(node)) quorum.heal(member->id);
      nodes.push_back(node);
    } else if (state == nullptr || !state->config || state->config->find(component::kKubelet) == nullptr) {
      stages.plan.blockers.push_back(fmt::format("{0} {1}; `--skip {0}` leaves it out", node.name,
                                                 state == nullptr ? "cannot be reached" : "is not finished"));
    } else {
      nodes.push_back(node);
    }
  }

  if (!done.empty())
    stages.plan.warnings.push_back("this resumes an earlier roll, which has finished with " + join(done, ", "));
  // Controllers first, with the leader last of them. A node that is still drained from last time leads its group.
  std::ranges::stable_sort(nodes, {}, [&](const RosterEntry& node) {
    const EtcdMember* member = quorum.member_of(node);
    const bool borrowed = observed.objects.contains(node.name) && observed.objects.at(node.name).borrowed;
    return std::tuple(node.role, node.role == Role::worker ? node.group : "", !borrowed,
                      member != nullptr && member->leader);
  });
  std::string group;
  for (const RosterEntry& node : nodes) {
    const EtcdMember* member = quorum.member_of(node);
    if (const std::string refusal = member == nullptr ? "" : quorum.refusal_to_restart(*member); !refusal.empty()) {
      throw Error(ErrorKind::invalid, "{} cannot reboot: {}", node.name, refusal)
          .next("bring the other controllers back first");
    }
    if (std::exchange(group, node.group) != node.group)
      stages.begin(node.role == Role::controller ? 1 : std::max(1, spec.rollout.max_unavailable));
    stages.add(Action::roll_node, node.name, "drain it, run the command, reboot it").disruptive = true;
  }
  return std::move(stages.plan);
}

bool may_vote(const Quorum& quorum, const RosterEntry& node, const NodeStatus* status) {
  if (quorum.member_of(node) == nullptr) return false;
  return status == nullptr || (status->runs(component::kEtcd) && quorum.healthy() > 0);
}

Plan plan_reboot(const Cluster& cluster, const Observed& observed, const RosterEntry& node, bool force) {
  const Quorum quorum(cluster, observed.etcd);
  const ObservedNode seen = observed.nodes.contains(node.name) ? observed.nodes.at(node.name) : ObservedNode{};
  const EtcdMember* member = quorum.member_of(node);
  Stages stages;
  if (!observed.network_running) stages.add(Action::start_network, cluster.name, "it is stopped");
  stages.begin();
  if (seen.machine && (!seen.machine->running || !observed.network_running)) {
    stages.add(Action::start_machine, node.name, "it is stopped");
    return std::move(stages.plan);
  }
  const bool votes = may_vote(quorum, node, seen.state ? &seen.state->status : nullptr);
  if (const std::string refusal = votes ? quorum.refusal_to_restart(*member) : ""; !refusal.empty() && !force) {
    throw Error(ErrorKind::invalid, "{} cannot reboot: {}", node.name, refusal)
        .next("bring the other controllers back first; `slipway node reboot --force` reboots it anyway");
  }
  if (seen.state && seen.state->previous) stages.add(Action::settle_node, node.name, "its last change was interrupted");
  stages.begin();
  stages.add(Action::reboot_node, node.name,
             votes && seen.state && !force
                 ? "leave the API and etcd's leadership to the others, and reboot it, with no drain"
                 : "reboot it, with no drain");
  return std::move(stages.plan);
}

}  // namespace slipway::plan

#include "core/plan/roll.h"

#include "base/error.h"
#include "core/plan/quorum.h"
#include "core/plan/stages.h"

namespace slipway::plan {

Plan plan_roll(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options) {
  const Quorum quorum(cluster, observed.etcd);
  Stages stages;
  std::vector<RosterEntry> nodes;
  stages.begin();
  for (const RosterEntry& node : cluster.roster) {
    const auto seen = observed.nodes.find(node.name);
    const NodeState* state = seen != observed.nodes.end() && seen->second.state ? &*seen->second.state : nullptr;
    if (state != nullptr && state->previous)
      stages.add(Action::settle_node, node.name, "its last change was interrupted");
    if ((!options.only.empty() && node.group != options.only) || is_one_of(node.name, options.skip)) continue;
    if (state == nullptr || !state->config || state->config->find(component::kKubelet) == nullptr) {
      stages.plan.blockers.push_back(fmt::format("{0} {1}; `--skip {0}` leaves it out", node.name,
                                                 state == nullptr ? "cannot be reached" : "is not finished"));
    } else {
      nodes.push_back(node);
    }
  }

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

}  // namespace slipway::plan

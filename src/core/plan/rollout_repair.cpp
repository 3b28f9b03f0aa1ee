// The steps of a rollout that repair what an agent cannot, or must not, repair by itself.
#include "core/plan/rollout.h"
#include "core/render/blend.h"
#include "core/render/node.h"

namespace slipway::plan {

using enum Action;
using namespace component;

// A repair starts components at the spec's versions, out of their turn and with no backup before them.
bool Rollout::must_repair_first(const Subject& node, const std::string& damage) {
  const Revision& latest = cluster_.history.back();
  if (!is_upgrading(cluster_) || latest.assets == cluster_.assets) return false;
  plan.blockers.push_back(fmt::format(
      "{} {}, which has to be repaired before an upgrade; first apply the spec that `slipway history {}` prints",
      node.name, damage, latest.number));
  return true;
}

void Rollout::rewrite_configs() {
  begin(kAllAtOnce);
  for (const Subject& node : all_) {
    if (!node.lacks_config || must_repair_first(node, "has lost its config")) continue;
    // In an upgrade the others may not be newer than any apiserver, so they wait for their turns.
    add(configure_node, node.name, "its config is lost: write it again, and keep etcd's data",
        is_upgrading(cluster_) ? Strings{kHaproxy, kEtcd, kApiserver}
                               : render::components_due({}, render::node_config(spec_, cluster_, *node.entry)));
  }
}

// All of them leave before any joins, since etcd takes no new member while one is down.
std::vector<const Subject*> Rollout::remove_damaged_members() {
  std::vector<const Subject*> removed;
  if (in_.options.restoring) return removed;
  begin();
  const auto is_damaged = [&](const Subject& node) {
    const EtcdMember* member = member_of(node);
    return !node.left_alone && !node.leaves && node.state != nullptr && !node.state->etcd_damage.empty() &&
           !node.state->previous && member != nullptr && !member->learner && !member->healthy;
  };
  const size_t damaged = std::ranges::count_if(all_, is_damaged);
  const bool has_quorum = 2 * quorum_.healthy() > quorum_.voters();
  const bool are_others_healthy = quorum_.healthy() + damaged == quorum_.voters();
  for (const Subject* node : nodes_) {
    if (!is_damaged(*node)) continue;
    const std::string fact = fmt::format("etcd on {} cannot start: {}", node->name, node->state->etcd_damage);
    if (!has_quorum) {
      plan.blockers.push_back(
          fact +
          (quorum_.voters() == 1
               ? "; it is the only member, so `slipway restore latest` is the way back"
               : "; the others have no quorum, so start them, or run `slipway recover` with one whose data is whole"));
    } else if (!are_others_healthy) {
      plan.warnings.push_back(fact + "; it is made again once every other member is healthy");
      plan.left_alone.push_back(node->name);
    } else if (!must_repair_first(*node, "has a damaged etcd member")) {
      add(leave_etcd, node->name, node->state->etcd_damage + ": stop its control plane, and remove its member");
      take_member_of(*node);
      removed.push_back(node);
    }
  }
  return removed;
}

// Those that are due start in their own turns.
void Rollout::restart_control_planes(const std::vector<const Subject*>& remade) {
  begin();
  for (const Subject* node : remade) {
    if (is_one_of(kApiserver, node->due)) continue;
    add(update_apiserver, node->name, "start " + kApiserver + " again", {kApiserver});
    const Strings clients = {kControllerManager, kScheduler};
    if (node->due_among(clients).empty())
      add(update_control_plane, node->name, "start " + join(clients, ", ") + " again", clients);
  }
}

}  // namespace slipway::plan

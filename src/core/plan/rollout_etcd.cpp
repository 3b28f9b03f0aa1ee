// The steps of a rollout that concern etcd, each checked against the quorum that it will meet.
#include "base/error.h"
#include "core/model/layout.h"
#include "core/plan/rollout.h"
#include "core/render/node.h"

namespace slipway::plan {

using enum Action;
using namespace component;

// Only before the first server moves, so that a resumed upgrade keeps the snapshot that it began with.
void Rollout::snapshot() {
  bool moves = false;
  for (const std::string& name : {kApiserver, kEtcd}) {
    const Version wanted = cluster_.assets->program(name).version;
    const bool reached = std::ranges::any_of(all_, [&](const Subject& node) {
      return node.running(name) != nullptr && node.running(name)->version == wanted.str();
    });
    if (reached && cluster_.last_good() != nullptr && cluster_.last_good()->assets.program(name).version != wanted)
      return;
    moves |= !reached;
  }
  if (!moves) return;
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    const EtcdMember* member = member_of(*node);
    if (member != nullptr && member->healthy) add(snapshot_etcd, node->name, "keep a backup from before the upgrade");
  }
}

void Rollout::expose() {
  begin();
  if (in_.observed.api_backends != render::api_backends(spec_, cluster_))
    add(expose_api, spec_.name, "the controllers have changed");
}

const EtcdMember* Rollout::member_of(const Subject& node) const {
  return node.role == Role::controller
             ? quorum_.member_of(node.entry != nullptr ? *node.entry
                                                       : RosterEntry{.name = node.name, .role = node.role})
             : nullptr;
}

void Rollout::refuse(const std::string& action, const std::string& refusal) {
  if (!refusal.empty() && refusals_.empty()) refusals_.push_back(action + ": " + refusal);
}

void Rollout::take_member_of(const Subject& node) {
  const EtcdMember* member = member_of(node);
  if (member == nullptr) return;
  refuse(node.name + " cannot leave", quorum_.refusal_to_remove(*member));
  quorum_.remove(member->id);
  members_change_ = true;
}

void Rollout::join_members() {
  const std::vector<const Subject*> remade = remove_damaged_members();
  begin();
  for (const Subject* node : nodes_) {
    if (node->group == nullptr || node->role != Role::controller) continue;
    const EtcdMember* member = member_of(*node);
    const bool votes = member != nullptr && !member->learner;
    const auto recorded = cluster_.etcd_members.find(node->name);
    if (votes && recorded != cluster_.etcd_members.end() && recorded->second == member->id) continue;
    if (!votes) {
      refuse(node->name + " cannot join", quorum_.refusal_to_add());
      const auto total = std::ranges::count_if(
          all_, [](const Subject& other) { return other.role == Role::controller && !other.leaves; });
      if (node->entry != nullptr && node->entry->joined && (total % 2 == 0 || total > 5)) {
        plan.blockers.push_back(
            fmt::format("{0} would make {1} controllers, and etcd's quorum needs 1, 3 or 5; join another, or run "
                        "`slipway node remove {0}`",
                        node->name, total));
      }
      if (member != nullptr) quorum_.remove(member->id);
      quorum_.add({.name = node->name});
      joining_.push_back(node->name);
    }
    members_change_ = true;
    add(join_etcd, node->name,
        (std::ranges::count(remade, node) > 0
             ? reason_under(in_, {}, "its old data is kept in " + layout::kEtcdData + "/before-ID")
             : count_reason(*node, "it is not a member")) +
            ": add a learner, let it catch up, promote it");
  }
  restart_control_planes(remade);
}

// Members that are down go first, since that costs nothing. The leader goes last, so that leadership moves once.
std::vector<const Subject*> Rollout::controllers_in_turn() const {
  std::vector<const Subject*> order = nodes_;
  std::erase_if(order, [](const Subject* node) { return node->role != Role::controller; });
  std::ranges::stable_sort(order, {}, [&](const Subject* node) {
    const EtcdMember* member = member_of(*node);
    return member == nullptr || !member->healthy ? 0 : member->leader ? 2 : 1;
  });
  return order;
}

void Rollout::leave_members() {
  begin();
  for (const Subject* node : controllers_in_turn()) {
    if (!node->leaves || node->gone) continue;
    const EtcdMember* member = member_of(*node);
    if (member == nullptr && node->running(kEtcd) == nullptr && !cluster_.etcd_members.contains(node->name)) continue;
    add(leave_etcd, node->name,
        count_reason(*node, "it is to be removed") +
            (member != nullptr && member->leader ? ": hand over leadership, then" : ":") + " remove its member");
    take_member_of(*node);
  }
}

void Rollout::restart_members() {
  begin();
  for (const Subject* node : controllers_in_turn()) {
    const EtcdMember* member = member_of(*node);
    if (member == nullptr || !is_one_of(kEtcd, node->due) || is_one_of(node->name, joining_)) continue;
    // A lone controller and its spare are both needed for quorum. Its successor starts with the new config.
    if (!node->outdated.empty() && quorum_.voters() == 2 && member->healthy) continue;
    if (node->state->status.runs(kEtcd))
      refuse("etcd on " + node->name + " cannot restart", quorum_.refusal_to_restart(*member));
    quorum_.heal(member->id);
    Strings components = {kEtcd};
    if (cluster_.keys.rotation && cluster_.etcd_members.size() > 1 && node->state->status.runs(kApiserver))
      components.push_back(kApiserver);
    add(update_etcd, node->name, reason_for(in_, *node, components), components);
  }
}

}  // namespace slipway::plan

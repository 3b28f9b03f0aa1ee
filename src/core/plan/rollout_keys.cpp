// The steps of a rollout that concern who a node is and what it trusts.
#include "core/plan/moves.h"
#include "core/plan/rollout.h"

namespace slipway::plan {

using enum Action;

void Rollout::refuse_old_store() {
  for (const Subject& node : all_) {
    if (node.state == nullptr || !node.state->config) continue;
    if (node.state->config->key_generation <= cluster_.keys.generation && node.state->config->era <= cluster_.era)
      continue;
    return plan.blockers.push_back(node.name +
                                   " has later keys than this store, which must be an old copy; use the "
                                   "latest one, or make one with `slipway state recover`");
  }
}

// If no controller knows the store's authorities, it is the store that has missed a rotation.
bool Rollout::is_taken_back(const Subject& node) const {
  return node.distrusted && in_.options.remove.empty() && !is_one_of(node.name, in_.options.skip) &&
         std::ranges::any_of(
             all_, [](const Subject& other) { return other.role == Role::controller && other.state != nullptr; });
}

// Each of these changes what the rest of the plan was made from, so that is made again.
void Rollout::take_back() {
  begin(kAllAtOnce);
  for (const Subject& node : all_) {
    if (is_taken_back(node))
      add(enroll_node, node.name, "it does not know the cluster's authorities: install trust again");
  }
  rewrite_configs();
  begin();
  for (const Subject* node : nodes_) {
    if (node->state == nullptr || node->group == nullptr) continue;
    const RosterEntry now = where_it_is(spec_, *node->entry, in_.observed.nodes.at(node->name));
    const EtcdMember* member = member_of(*node);
    if (now != *node->entry) {
      add(move_node, node->name,
          fmt::format("{} -> {}: its certificates, and those who reach it, follow",
                      join(as_strings(node->entry->addresses), " and "), join(as_strings(now.addresses), " and ")));
    } else if (member != nullptr && member->peer && member->peer->address != now.addresses.front()) {
      add(move_node, node->name, "etcd still has it at " + member->peer->address.str());
    }
  }
}

void Rollout::rotate() {
  const std::optional<Rotation>& rotation = cluster_.keys.rotation;
  const bool is_edited = cluster_.keys.cipher && *cluster_.keys.cipher != spec_.security.encryption;
  if (!rotation && !is_edited) return;
  const std::string what = describe_subjects(rotation ? rotation->subjects : Strings{subject::kEncryption});
  if (in_.options.restoring || (rotation && !rotation->by_spec && !in_.options.rotating))
    return plan.warnings.push_back(fmt::format("the rotation of {} is not finished; `{}` goes on with it", what,
                                               rotation ? command_for(*rotation) : "slipway apply"));
  if (has_absent_controller()) {
    (in_.options.rotating ? plan.blockers : plan.warnings)
        .push_back("the rotation of " + what + " needs every controller");
    for (const Subject& node : all_) {
      if (node.left_alone && !is_one_of(node.name, plan.left_alone)) plan.left_alone.push_back(node.name);
    }
    return;
  }
  begin();
  add(rotate_keys, spec_.name,
      !rotation ? changes_under(in_, {"security.encryption"}, "the cipher differs from the spec") +
                      ": restart each apiserver three times, and store every Secret again"
      : rotation->phase == Phase::distributing ? what + ": once every node accepts the new, switch"
      : rotation->phase == Phase::switched     ? what + ": once nothing holds the old, retire them"
                                               : what + ": once every node has dropped the old, finish");
}

}  // namespace slipway::plan

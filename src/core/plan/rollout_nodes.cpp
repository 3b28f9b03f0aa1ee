// The steps of a rollout that add, update and remove nodes.
#include "base/error.h"
#include "core/plan/rollout.h"
#include "core/render/disruption.h"
#include "core/render/node.h"

namespace slipway::plan {

using enum Action;
using namespace component;

namespace {

Deletions deletion_of(const Subject& node) {
  return {{Deletion::Kind::node, node.name, node.entry != nullptr ? node.entry->id : ""}};
}

}  // namespace
constexpr size_t kMostNamed = 10;

bool Rollout::is_unfinished(const Subject& node) const {
  const auto object = in_.observed.objects.find(node.name);
  return !node.is_new() && (is_one_of(node.name, cluster_.hooks_owed) ||
                            (object != in_.observed.objects.end() && object->second.borrowed));
}

bool Rollout::needs_labels(const Subject& node) const {
  if (node.group == nullptr) return false;
  const auto marks = cluster_.marks.find(node.name);
  return node.is_new() || marks == cluster_.marks.end() || marks->second != render::marks(spec_, *node.group);
}

std::string Rollout::deletion() const {
  return spec_.lists_hosts() ? "reset its host"
         : spec_.in_cloud()  ? "delete its machine and volumes"
                             : "delete its machine and disk";
}

void Rollout::forget() {
  begin();
  for (const Subject* node : nodes_) {
    if (!node->gone) continue;
    const auto object = in_.observed.objects.find(node->name);
    if (spec_.in_cloud() && object != in_.observed.objects.end() &&
        object->second.provider_id != node->entry->placement.provider_id) {
      plan.blockers.push_back(
          fmt::format("{} runs on another machine than this store knows, so the store is out of date; use the latest, "
                      "or `slipway state recover`",
                      node->name));
    }
    shrinks_ = true;
    take_member_of(*node);
    const bool deletes = node->name == in_.options.remove && node->has_machine;
    Step& step = add(forget_node, node->name,
                     deletes ? "it does not answer: " + deletion() + ", with no drain"
                     : node->has_machine || spec_.lists_hosts() ? "a blank machine has taken its name"
                     : spec_.in_cloud()                         ? "its machine is gone: delete any volumes that it had"
                                                                : "its machine is gone");
    if (deletes || (spec_.on_hosts() && !is_one_of(node->name, cluster_.deleting))) step.deletions = deletion_of(*node);
  }
}

void Rollout::make_machines() {
  // A cloud's machine that is blank has just been deleted with its node.
  const auto is_unmade = [&](const Subject* node) {
    return node->is_new() && (!node->machine_runs || (spec_.in_cloud() && node->gone));
  };
  Strings unmade;
  for (const Subject* node : nodes_) {
    if (is_unmade(node)) unmade.push_back(node->name);
  }
  if (spec_.in_cloud() && !unmade.empty()) order_machines(spec_, unmade);
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    if (!is_unmade(node)) continue;
    if (node->has_machine && !spec_.in_cloud()) {
      add(start_machine, node->name, spec_.on_hosts() ? "its installation did not finish" : "it is stopped");
    } else if (node->surge) {
      add(create_machine, node->name,
          node->role == Role::controller ? "a spare, for as long as controllers are being replaced"
                                         : fmt::format("rollout.maxSurge: {}", spec_.rollout.max_surge));
    } else {
      add(create_machine, node->name,
          count_reason(*node, fmt::format("a {} in group {}", role_name(node->role), node->group->name)));
    }
  }
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    if (node->is_new()) add(enroll_node, node->name, "record its key and install trust");
    grows_ |= node->is_new();
  }
}

Reason Rollout::count_reason(const Subject& node, const std::string& otherwise) const {
  return reason_under(
      in_,
      {fmt::format("nodeGroups[{}].count", node.group_name), fmt::format("nodeGroups[{}].autoscale.m", node.group_name),
       fmt::format("nodeGroups[{}].hosts[{}].address", node.group_name, node.name)},
      otherwise);
}

// By the steps so far.
std::string Rollout::roster_change() const {
  Strings joining;
  Strings leaving;
  for (const Step& step : plan.steps) {
    if (step.action == enroll_node) joining.push_back(step.target);
    if (step.action != forget_node && step.action != remove_node) continue;
    leaving.push_back(step.target);
    std::erase(joining, step.target);
  }
  // A list of every name, for every node, would make a large plan quadratic. Each has a step of its own.
  const auto named = [](const Strings& names) {
    return names.size() > kMostNamed ? count_of(names.size(), "node") : join(names, ", ");
  };
  Strings parts;
  if (!leaving.empty()) parts.push_back("loses " + named(leaving));
  if (!joining.empty()) parts.push_back("gains " + named(joining));
  return "the roster " + (parts.empty() ? "changes" : join(parts, " and "));
}

// The part of a change that restarts nothing.
void Rollout::configure(const std::function<bool(const Subject&)>& chosen, bool roster_changes) {
  const std::string roster = roster_changes ? roster_change() : "";
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    if (node->group == nullptr || node->leaves || node->state == nullptr || !node->state->config || !chosen(*node))
      continue;
    const Strings& drift = node->state->drift;
    if (!drift.empty()) {
      add(configure_node, node->name, "drift: " + join(drift, "; "));
    } else if (roster_changes) {
      add(configure_node, node->name, roster);
    } else if (node->quiet_change && node->state->config->key_generation != cluster_.keys.generation) {
      add(configure_node, node->name, "the cluster's keys have changed: no restart");
    } else if (node->quiet_change) {
      add(configure_node, node->name, reason_to_configure(in_, *node));
    }
  }
}

// Where the components are not running first, since the others are what serves.
void Rollout::update(Action action, const Strings& components) {
  begin();
  for (const bool serving : {false, true}) {
    for (const Subject* node : nodes_) {
      const Strings due = node->due_among(components);
      if (due.empty() || serving != (node->state != nullptr && node->state->status.runs(due.front()))) continue;
      add(action, node->name, reason_for(in_, *node, due), due);
    }
  }
}

void Rollout::start_new_nodes() {
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    if (node->group != nullptr && node->running(kKubelet) == nullptr) update_one(*node);
  }
}

void Rollout::label() {
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    if (!needs_labels(*node)) continue;
    const bool has_marks = !node->is_new() && cluster_.marks.contains(node->name);
    add(label_node, node->name,
        reason_to_label(in_, *node->group, has_marks ? cluster_.marks.at(node->name) : Marks{}));
  }
}

void Rollout::update_one(const Subject& node) {
  const Strings due = node.due_among(kOfEveryNode);
  Reason reason = due.empty() ? reason_under(in_, {}, "finish its interrupted turn") : reason_for(in_, node, due);
  if (node.drains) {
    reason = reason + (all_.size() > 1 ? ", after a drain" : ", with no other node to drain to");
    const render::Disruption needs =
        render::disruption(*node.state->config, render::node_config(spec_, cluster_, *node.entry));
    if (!needs.checkpoints.empty()) reason = reason + ("; delete " + join(needs.checkpoints, " and "));
    if (needs.reboots) reason = reason + "; reboot it";
  }
  add(update_node, node.name, reason, due).disruptive = node.drains;
}

// A node that is still cordoned from last time goes first, so that it is not out of service beside the next.
void Rollout::update_nodes() {
  std::map<const NodeGroup*, std::vector<const Subject*>> waiting;
  std::map<std::string_view, int> absent;
  begin();
  for (const Subject* node : nodes_) {
    if (node->group == nullptr || node->running(kKubelet) == nullptr) continue;
    if (is_unfinished(*node)) {
      update_one(*node);
    } else if (!node->due_among(kOfEveryNode).empty()) {
      waiting[node->group].push_back(node);
    }
  }
  for (const Subject& node : all_) absent[node.group_name] += node.silence.empty() ? 0 : 1;
  for (const Role role : {Role::controller, Role::worker}) {
    for (const auto& [group, nodes] : waiting) {
      if (group->role != role) continue;
      const int surge = std::ranges::any_of(nodes, &Subject::drains) ? spec_.rollout.max_surge : 0;
      begin(role == Role::controller ? 1 : std::max(1, spec_.rollout.max_unavailable + surge - absent[group->name]));
      for (const Subject* node : nodes) update_one(*node);
    }
  }
}

bool Rollout::is_in_cluster(const std::string& machine) const {
  const std::vector<IpAddress>& addresses = in_.observed.nodes.at(machine).machine->addresses;
  return in_.observed.objects.contains(machine) ||
         std::ranges::any_of(quorum_.members(), [&](const EtcdMember& member) {
           return member.peer && std::ranges::count(addresses, member.peer->address) > 0;
         });
}

void Rollout::remove_nodes() {
  for (const Role role : {Role::worker, Role::controller}) {
    begin(role == Role::worker ? std::max(1, spec_.rollout.max_unavailable) : 1);
    for (const Subject* node : nodes_) {
      if (!node->leaves || node->role != role || (node->gone && !node->has_machine && !node->surge)) continue;
      const bool is_node = node->entry != nullptr && !node->gone;
      Step& step = add(remove_node, node->name,
                       node->surge ? reason_under(in_, {}, "it was there for the rollout")
                       : is_node   ? count_reason(*node, "it is to be removed") + ": drain it, then " + deletion()
                                   : reason_under(in_, {}, "its machine is no node"));
      step.disruptive = is_node || node->surge;
      if (!node->gone && !node->surge) step.deletions = deletion_of(*node);
      if (node->entry == nullptr && !node->surge && is_in_cluster(node->name)) {
        plan.blockers.push_back(node->name +
                                " is part of the cluster, but not in this store's roster, so the store is out of "
                                "date; a spec that lists it takes it back in");
      }
      shrinks_ = true;
    }
  }
}

// Each stage ends the plan. The next one makes the nodes that it took away, before it takes any more.
void Rollout::replace_nodes() {
  const auto replace = [&](const Subject& node) {
    Step& step = add(replace_node, node.name, node.outdated + ": drain it, " + deletion() + ", and make it anew");
    step.disruptive = true;
    step.deletions = deletion_of(node);
  };
  for (const Subject* node : controllers_in_turn()) {
    if (node->outdated.empty()) continue;
    if (has_absent_controller()) {
      plan.warnings.push_back(node->name + " is replaced only once every controller can take part");
      plan.left_alone.push_back(node->name);
      continue;
    }
    begin();
    replace(*node);
  }
  for (const NodeGroup& group : spec_.node_groups) {
    int room = spec_.rollout.max_unavailable;
    for (const Subject& node : all_) {
      if (node.group != &group) continue;
      if (!node.silence.empty()) --room;
      if (node.surge && !node.leaves) ++room;
    }
    room = std::max(1, room);
    int taken = 0;
    for (const Subject* node : nodes_) {
      if (node->group != &group || node->role != Role::worker || node->outdated.empty()) continue;
      if (taken++ % room == 0) begin(room);
      replace(*node);
    }
  }
}

}  // namespace slipway::plan

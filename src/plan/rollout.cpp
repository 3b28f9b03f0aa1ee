// plan_change() of plan/stages.h: the order in which a running cluster changes.
#include "base/error.h"
#include "plan/quorum.h"
#include "plan/stages.h"
#include "plan/subjects.h"
#include "render/manifests.h"
#include "render/node.h"

namespace slipway::plan {
namespace {

using enum Action;
using namespace component;

class Rollout : Stages {
 public:
  explicit Rollout(const Inputs& inputs)
      : in_(inputs),
        spec_(inputs.spec),
        cluster_(inputs.cluster),
        all_(subjects_of(inputs)),
        quorum_(cluster_, inputs.observed.etcd) {}

  Plan write() && {
    if (!in_.observed.network_running) {
      plan.blockers.push_back(fmt::format("cluster {} is stopped; `slipway start` starts it", spec_.name));
      return std::move(plan);
    }
    choose_nodes();
    if (in_.options.remove.empty()) {
      refuse_illegal_versions(in_, all_);
      change();
    } else {
      removal();
    }
    if (!refusals_.empty()) {
      refusals_.insert(refusals_.end(), plan.blockers.begin(), plan.blockers.end());
      throw Error(ErrorKind::invalid, "{}", join(refusals_, "\n"))
          .next(
              "bring the other controllers back first; `slipway node remove NODE --gone` removes one that is lost for "
              "good");
    }
    return std::move(plan);
  }

 private:
  void change() {
    settle();
    upgrade_agents();
    stage();
    forget();
    make_machines();
    snapshot();
    hooks(HookPoint::before_control_plane);
    // Controllers issue certificates from their roster, so they hear of new nodes first.
    configure([&](const Subject& node) { return node.role == Role::controller; }, grows_);
    expose();
    join_members();
    update(update_apiserver, {kApiserver});
    leave_members();
    restart_members();
    if (!must_wait_for_apiservers()) {
      update(update_control_plane, {kControllerManager, kScheduler});
      if (!has_absent_controller()) hooks(HookPoint::after_control_plane);
      start_new_nodes();
      label();
      // CoreDNS may need new tolerations before a drain can move it, and its pods may need a new image with those.
      if (changes_taints()) {
        configure(
            [&](const Subject& node) { return node.role == Role::worker && !node.due_among(kOfEveryNode).empty(); },
            false);
        manifests();
      }
      update_nodes();
      remove_nodes();
    }
    configure([&](const Subject& node) { return node.role == Role::controller && shrinks_; }, true);
    configure([&](const Subject& node) { return node.role == Role::worker && node.due_among(kOfEveryNode).empty(); },
              members_change_);
    if (!changes_taints()) manifests();
    finish();
  }

  void removal() {
    std::erase_if(nodes_, [&](const Subject* node) {
      return node->name != in_.options.remove || (node->entry == nullptr && !node->has_machine);
    });
    settle();
    forget();
    leave_members();
    if (in_.options.to_replace && members_change_) refuse("no successor could join", quorum_.refusal_to_add());
    if (!nodes_.empty() && !nodes_.front()->gone) remove_nodes();
  }

  void choose_nodes() {
    for (const Subject& node : all_) {
      if (!node.left_alone) {
        nodes_.push_back(&node);
        continue;
      }
      const bool has_work = node.state == nullptr || node.leaves || node.quiet_change || !node.due.empty() ||
                            needs_labels(node) || is_unfinished(node) || node.state->previous;
      if (has_work) plan.left_alone.push_back(node.name);
      if (node.silence.empty()) continue;
      const std::string fact = node.name + " " + node.silence;
      if (node.name == in_.options.remove) {
        plan.blockers.push_back(fact + "; if it is lost for good, add --gone");
      } else if (in_.options.skip_unreachable || is_one_of(node.name, in_.options.skip)) {
        plan.warnings.push_back(fact + ", and is left for later");
      } else {
        plan.blockers.push_back(fmt::format("{}; `--skip {}` leaves it for later", fact, node.name));
      }
    }
    if (!in_.options.only.empty() && !plan.left_alone.empty()) {
      plan.warnings.push_back(fmt::format("{} outside group {} left for later",
                                          count_of(plan.left_alone.size(), "node"), in_.options.only));
    }
  }

  bool is_unfinished(const Subject& node) const {
    const auto object = in_.observed.objects.find(node.name);
    return !node.is_new() && (is_one_of(node.name, cluster_.hooks_owed) ||
                              (object != in_.observed.objects.end() && object->second.borrowed));
  }

  bool needs_labels(const Subject& node) const {
    if (node.group == nullptr) return false;
    const auto marks = cluster_.marks.find(node.name);
    return node.is_new() || marks == cluster_.marks.end() || marks->second != render::marks(spec_, *node.group);
  }

  bool changes_taints() const {
    return std::ranges::any_of(in_.changes, [](const Change& change) { return change.field.ends_with("].taints"); });
  }

  bool has_absent_controller() const {
    return std::ranges::any_of(all_, [](const Subject& node) {
      return node.left_alone && node.role == Role::controller && node.entry != nullptr;
    });
  }

  // Nothing may be newer than an apiserver, and that includes one that will come back.
  bool must_wait_for_apiservers() {
    const Revision* good = cluster_.last_good();
    for (const Subject& node : all_) {
      if (!node.left_alone || node.role != Role::controller || node.entry == nullptr || good == nullptr) continue;
      const Component* own = node.running(kApiserver);
      const Version runs = own != nullptr ? *Version::parse(own->version) : good->assets.program(kApiserver).version;
      if (runs.minor == cluster_.assets->program(kApiserver).version.minor) continue;
      plan.warnings.push_back(
          fmt::format("the apiserver on {} may still be {}, so all that must follow the apiservers waits for it",
                      node.name, runs.series()));
      for (const Subject* other : nodes_) {
        if (other->is_new() || other->running(kKubelet) == nullptr || needs_labels(*other))
          plan.left_alone.push_back(other->name);
      }
      return true;
    }
    return false;
  }

  void settle() {
    begin();
    for (const Subject* node : nodes_) {
      if (node->state == nullptr || !node->state->previous) continue;
      add(settle_node, node->name, "its last change was interrupted: keep that if it works, and otherwise undo it");
    }
  }

  void upgrade_agents() {
    begin();
    size_t behind = 0;
    for (const Subject* node : nodes_) {
      if (node->state == nullptr || node->group == nullptr) continue;
      if (in_.options.upgrade_agents && node->state->agent_build != in_.agent_build) {
        add(upgrade_agent, node->name,
            fmt::format("agent {} ({}) -> {} ({})", node->state->agent_version, node->state->agent_build.substr(0, 8),
                        slipway_version(), in_.agent_build.substr(0, 8)));
      } else if (node->state->agent_version != slipway_version()) {
        ++behind;
      }
    }
    if (behind > 0)
      plan.warnings.push_back(fmt::format("another release of the agent runs on {}; --upgrade-agents replaces it",
                                          count_of(behind, "node")));
  }

  void stage() {
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      Strings programs = node->due;
      std::erase_if(programs, [&](const std::string& name) { return node->running(name) == nullptr; });
      if (!programs.empty()) add(stage_assets, node->name, "verify the programs and flags of " + join(programs, ", "));
    }
  }

  void forget() {
    begin();
    for (const Subject* node : nodes_) {
      if (!node->gone) continue;
      shrinks_ = true;
      take_member_of(*node);
      const bool deletes = node->name == in_.options.remove && node->has_machine;
      add(forget_node, node->name,
          deletes             ? "it does not answer: delete its machine and disk, with no drain"
          : node->has_machine ? "a blank machine has taken its name"
                              : "its machine is gone")
          .deletes = deletes;
    }
  }

  void make_machines() {
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      if (!node->is_new() || node->machine_runs) continue;
      add(node->has_machine ? start_machine : create_machine, node->name,
          node->has_machine ? "it is stopped"
          : node->surge
              ? fmt::format("rollout.maxSurge: {}", spec_.rollout.max_surge)
              : count_reason(*node, fmt::format("a {} in group {}", role_name(node->role), node->group->name)));
    }
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      if (node->is_new()) add(enroll_node, node->name, "record its key and install trust");
      grows_ |= node->is_new();
    }
  }

  std::string count_reason(const Subject& node, const std::string& otherwise) const {
    return changes_under(in_, {fmt::format("nodeGroups[{}].count", group_of(node.name))}, otherwise);
  }

  // Only before the first server moves, so that a resumed upgrade keeps the snapshot that it began with.
  void snapshot() {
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
      if (member != nullptr && member->healthy)
        add(snapshot_etcd, node->name, "keep a verified copy of the data from before the upgrade");
    }
  }

  void hooks(HookPoint point) {
    begin();
    for (const Hook& hook : hooks_at(spec_, cluster_, point)) {
      if (is_one_of(hook_key(hook, cluster_), cluster_.hooks_done)) continue;
      add(run_hook, hook.name, hook_points().at(static_cast<size_t>(point)) + ": " + hook.run.front());
    }
  }

  // The part of a change that restarts nothing.
  template <typename Chosen>
  void configure(Chosen chosen, bool roster_changes) {
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      if (node->group == nullptr || node->leaves || node->state == nullptr || !node->state->config || !chosen(*node))
        continue;
      const Strings& drift = node->state->drift;
      if (!drift.empty()) {
        add(configure_node, node->name, "drift: " + join(drift, "; "));
      } else if (roster_changes) {
        add(configure_node, node->name, "the roster changes");
      } else if (node->quiet_change) {
        const Strings fields = {"api.extraSANs", "security.certificateLifetime", "assets", "kubernetes.version",
                                "nodeGroups[" + node->group->name + "].taints"};
        add(configure_node, node->name,
            changes_under(in_, fields, "its config differs from the spec") + ": no restart");
      }
    }
  }

  void expose() {
    begin();
    if (in_.observed.api_backends != render::api_backends(spec_, cluster_))
      add(expose_api, spec_.name, "the controllers have changed");
  }

  const EtcdMember* member_of(const Subject& node) const {
    return node.role == Role::controller
               ? quorum_.member_of(node.entry != nullptr ? *node.entry
                                                         : RosterEntry{.name = node.name, .role = node.role})
               : nullptr;
  }

  void refuse(const std::string& action, const std::string& refusal) {
    if (!refusal.empty() && refusals_.empty()) refusals_.push_back(action + ": " + refusal);
  }

  void take_member_of(const Subject& node) {
    const EtcdMember* member = member_of(node);
    if (member == nullptr) return;
    refuse(node.name + " cannot leave", quorum_.refusal_to_remove(*member));
    quorum_.remove(member->id);
    members_change_ = true;
  }

  void join_members() {
    begin();
    for (const Subject* node : nodes_) {
      if (node->group == nullptr || node->role != Role::controller) continue;
      const EtcdMember* member = member_of(*node);
      const bool votes = member != nullptr && !member->learner;
      const auto recorded = cluster_.etcd_members.find(node->name);
      if (votes && recorded != cluster_.etcd_members.end() && recorded->second == member->id) continue;
      if (!votes) {
        refuse(node->name + " cannot join", quorum_.refusal_to_add());
        if (member != nullptr) quorum_.remove(member->id);
        quorum_.add({.name = node->name});
        joining_.push_back(node->name);
      }
      members_change_ = true;
      add(join_etcd, node->name,
          count_reason(*node, "it is not a member") + ": add a learner, let it catch up, promote it");
    }
  }

  // Members that are down go first, since that costs nothing. The leader goes last, so that leadership moves once.
  std::vector<const Subject*> controllers_in_turn() const {
    std::vector<const Subject*> order = nodes_;
    std::erase_if(order, [](const Subject* node) { return node->role != Role::controller; });
    std::ranges::stable_sort(order, {}, [&](const Subject* node) {
      const EtcdMember* member = member_of(*node);
      return member == nullptr || !member->healthy ? 0 : member->leader ? 2 : 1;
    });
    return order;
  }

  void leave_members() {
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

  void restart_members() {
    begin();
    for (const Subject* node : controllers_in_turn()) {
      const EtcdMember* member = member_of(*node);
      if (member == nullptr || !is_one_of(kEtcd, node->due) || is_one_of(node->name, joining_)) continue;
      if (node->state->status.runs(kEtcd))
        refuse("etcd on " + node->name + " cannot restart", quorum_.refusal_to_restart(*member));
      quorum_.heal(member->id);
      add(update_etcd, node->name, reason_for(in_, *node, {kEtcd}), {kEtcd});
    }
  }

  // Where the components are not running first, since the others are what serves.
  void update(Action action, const Strings& components) {
    begin();
    for (const bool serving : {false, true}) {
      for (const Subject* node : nodes_) {
        const Strings due = node->due_among(components);
        if (due.empty() || serving != (node->state != nullptr && node->state->status.runs(due.front()))) continue;
        add(action, node->name, reason_for(in_, *node, due), due);
      }
    }
  }

  void start_new_nodes() {
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      if (node->group != nullptr && node->running(kKubelet) == nullptr) update_one(*node);
    }
  }

  void label() {
    begin(kAllAtOnce);
    for (const Subject* node : nodes_) {
      if (!needs_labels(*node)) continue;
      const std::string group = "nodeGroups[" + node->group->name + "]";
      const std::string plain = "the labels and taints of group " + node->group->name;
      add(label_node, node->name,
          node->is_new() ? plain : changes_under(in_, {group + ".labels", group + ".taints"}, plain));
    }
  }

  void update_one(const Subject& node) {
    const Strings due = node.due_among(kOfEveryNode);
    std::string reason = due.empty() ? "finish its interrupted turn" : reason_for(in_, node, due);
    if (node.drains) reason += all_.size() > 1 ? ", after a drain" : ", with no other node to drain to";
    add(update_node, node.name, reason, due).disruptive = node.drains;
  }

  // A node that is still cordoned from last time goes first, so that it is not out of service beside the next.
  void update_nodes() {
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
    for (const Subject& node : all_) absent[group_of(node.name)] += node.silence.empty() ? 0 : 1;
    for (const Role role : {Role::controller, Role::worker}) {
      for (const auto& [group, nodes] : waiting) {
        if (group->role != role) continue;
        const int surge = std::ranges::any_of(nodes, &Subject::drains) ? spec_.rollout.max_surge : 0;
        begin(role == Role::controller ? 1 : std::max(1, spec_.rollout.max_unavailable + surge - absent[group->name]));
        for (const Subject* node : nodes) update_one(*node);
      }
    }
  }

  bool is_in_cluster(const std::string& machine) const {
    const std::vector<IpAddress>& addresses = in_.observed.nodes.at(machine).machine->addresses;
    return in_.observed.objects.contains(machine) ||
           std::ranges::any_of(quorum_.members(), [&](const EtcdMember& member) {
             return member.peer && std::ranges::count(addresses, member.peer->address) > 0;
           });
  }

  void remove_nodes() {
    for (const Role role : {Role::worker, Role::controller}) {
      begin(role == Role::worker ? std::max(1, spec_.rollout.max_unavailable) : 1);
      for (const Subject* node : nodes_) {
        if (!node->leaves || node->role != role || (node->gone && !node->has_machine && !node->surge)) continue;
        const bool is_node = node->entry != nullptr && !node->gone;
        Step& step =
            add(remove_node, node->name,
                node->surge ? "it was there for the rollout"
                : is_node ? count_reason(*node, "it is to be removed") + ": drain it, then delete its machine and disk"
                          : "its machine is no node");
        step.disruptive = is_node || node->surge;
        step.deletes = !node->gone && !node->surge;
        if (node->entry == nullptr && !node->surge && is_in_cluster(node->name)) {
          plan.blockers.push_back(node->name +
                                  " is part of the cluster, but not in this store's roster, so the store is out of "
                                  "date; a spec that lists it takes it back in");
        }
        shrinks_ = true;
      }
    }
  }

  void manifests() {
    if (cluster_.manifests_tried.empty() &&
        cluster_.manifests == render::flatten(render::core_manifests(spec_, cluster_)))
      return;
    // CoreDNS may be scheduled anywhere, and its image is never pulled.
    const Revision* good = cluster_.last_good();
    if (!plan.left_alone.empty() && good != nullptr && good->assets.images != cluster_.assets->images) {
      plan.warnings.emplace_back("CoreDNS stays as it is until every node has its new image");
      return;
    }
    begin();
    add(apply_manifests, spec_.name,
        changes_under(in_, {"dns", "discovery.services", "assets.overrides[coredns]"}, "access rules and CoreDNS"));
  }

  void finish() {
    if (plan.left_alone.empty()) {
      hooks(HookPoint::before_finish);
      hooks(HookPoint::after_finish);
    }
    const bool open = plan.left_alone.empty() && cluster_.history.back().outcome != Outcome::applied;
    if (!plan.steps.empty() || (in_.is_recorded && !open)) return;
    begin();
    add(record_spec, spec_.name,
        in_.is_recorded ? "its last apply did not finish" : changes_under(in_, {""}, "the spec was edited"));
  }

  const Inputs& in_;
  const Spec& spec_;
  const Cluster& cluster_;
  const std::vector<Subject> all_;
  std::vector<const Subject*> nodes_;  // those that are not left alone
  Quorum quorum_;                      // as it will be after the steps so far
  Strings refusals_;
  Strings joining_;
  bool grows_ = false;
  bool shrinks_ = false;
  bool members_change_ = false;
};

}  // namespace

Plan plan_change(const Inputs& inputs) { return Rollout(inputs).write(); }

}  // namespace slipway::plan

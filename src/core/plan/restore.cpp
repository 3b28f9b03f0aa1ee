#include "core/plan/restore.h"

#include "base/error.h"
#include "core/plan/quorum.h"
#include "core/plan/stages.h"

namespace slipway::plan {
namespace {

class RestorePlanner : Stages {
 public:
  RestorePlanner(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options,
                 const RestoreSource& source)
      : spec_(spec), cluster_(cluster), observed_(observed), options_(options), source_(source) {}

  RestorePlan write() && {
    refuse_old_store();
    classify_nodes();
    const RestoreStage stage = choose_stage();
    choose_nodes(stage);
    const bool replaces_data = stage == RestoreStage::replace_data;
    // Until it is recorded, a restore that fails has changed nothing that matters.
    const bool records_first = !replaces_data || is_recovery() || !lost_.empty() || !made_.empty();

    if (cluster_.id.empty()) alone(Action::restore_keys, "the backup's CAs, keys and secrets, under a new cluster id");
    if (records_first && stage != RestoreStage::finish) record();
    // First, so that no controller which starts can change its data, and so that its database is whole.
    if (replaces_data && is_recovery()) stop_control_planes({source_.survivor});
    const size_t gathering = gather_machines();
    if (replaces_data) {
      send_snapshots();
      if (!records_first) record();
      switch_data();
    }
    if (stage != RestoreStage::finish) start_again(stage);
    alone(Action::finish_restore, "apply the rest of the spec, and wait for the nodes and DNS");
    return {std::move(plan), stage, gathering};
  }

 private:
  bool is_recovery() const { return !source_.survivor.empty(); }

  const ObservedNode& seen(const std::string& name) const {
    static const ObservedNode nothing;
    const auto found = observed_.nodes.find(name);
    return found == observed_.nodes.end() ? nothing : found->second;
  }

  Step& alone(Action action, std::string reason) {
    begin();
    return add(action, spec_.name, std::move(reason));
  }

  void refuse_old_store() const {
    for (const auto& [name, node] : observed_.nodes) {
      if (!node.state || !node.state->config) continue;
      if (node.state->config->key_generation <= cluster_.keys.generation && node.state->config->era <= cluster_.era)
        continue;
      throw Error(ErrorKind::invalid, "{} has later keys than this store, which must be an old copy", name)
          .next("use the latest one, or make one with `slipway state recover`");
    }
  }

  void classify_nodes() {
    const std::vector<WantedNode> wanted = wanted_nodes(spec_, cluster_);
    for (const RosterEntry& node : cluster_.roster) {
      const ObservedNode& own = seen(node.name);
      const bool is_skipped = is_one_of(node.name, options_.skip);
      const bool is_wanted = std::ranges::count(wanted, node.name, &WantedNode::name) > 0;
      const bool is_gone = !own.machine || own.blank || is_one_of(node.name, cluster_.deleting);
      if (!is_skipped && (is_gone || (!is_wanted && !own.state))) {
        lost_.push_back(node.name);
        continue;
      }
      const auto group = std::ranges::find(spec_.node_groups, node.group, &NodeGroup::name);
      if (group == spec_.node_groups.end() || group->role != node.role) {
        throw Error(ErrorKind::invalid, "{} is still there, and the spec lacks its group {}", node.name, node.group)
            .next("keep the group for now, and remove it with a later apply");
      }
      if (!is_skipped && (!own.machine->running || !observed_.network_running)) {
        stopped_.push_back(node.name);
      } else if (is_skipped || !own.state) {
        away_.push_back(node.name);
      }
    }
  }

  // Once the new data is in place, clients may have written to it. Those writes are not discarded by a second run.
  RestoreStage choose_stage() const {
    const std::optional<RestoreInProgress>& earlier = cluster_.rescue ? cluster_.rescue : cluster_.finishing;
    const bool is_in_place = earlier && earlier->source == source_.id && earlier->founded && !source_.anew;
    const RestoreStage next = cluster_.rescue ? RestoreStage::resume : RestoreStage::finish;
    const size_t left = std::ranges::count_if(cluster_.etcd_members, [&](const auto& member) {
      return !is_one_of(member.first, away_) && !is_one_of(member.first, lost_);
    });
    const bool has_majority = 2 * left > cluster_.etcd_members.size();
    if (is_recovery()) {
      const bool has_quorum = Quorum(cluster_, observed_.etcd).healthy() > 0;
      if (is_in_place && has_majority && (has_quorum || next == RestoreStage::resume)) return next;
      check_survivor(has_quorum);
      return RestoreStage::replace_data;
    }
    if (!is_in_place) return RestoreStage::replace_data;
    if (has_majority) return next;
    throw Error(
        ErrorKind::invalid,
        "an earlier run has put this backup in place, and clients may have written since, but only {} of its {} "
        "can be reached",
        left, count_of(cluster_.etcd_members.size(), "etcd member"))
        .next(
            "bring the others back and run it again; `slipway recover NODE` keeps one member's data, and `slipway "
            "restore BACKUP --anew` discards those writes");
  }

  void check_survivor(bool has_quorum) const {
    const std::string& name = source_.survivor;
    if (has_quorum) {
      throw Error(ErrorKind::invalid, "etcd has quorum, so there is nothing to recover from")
          .next("`slipway node remove NODE --gone` removes a controller that is lost, and `slipway apply` replaces it");
    }
    if (const ObservedNode& own = seen(name); !own.state) {
      throw Error(ErrorKind::invalid, "{} {}", name,
                  !own.machine              ? "has lost its disk"
                  : own.unreachable.empty() ? "is stopped"
                  : own.blank               ? "has lost its disk"
                                            : "does not answer: " + own.unreachable)
          .next("`slipway status` says which controller to recover from, if any");
    }
    if (!cluster_.etcd_members.contains(name)) {
      throw Error(ErrorKind::invalid, "{} is not a member of etcd, so it does not have etcd's data", name)
          .next("name another controller, or use `slipway restore`");
    }
  }

  void choose_nodes(RestoreStage stage) {
    // A member of the etcd that stays has to leave it in order, which is an apply's work.
    for (const std::string& name : Strings(lost_)) {
      const bool stays = stage == RestoreStage::resume && cluster_.etcd_members.contains(name);
      if (!stays && stage != RestoreStage::finish) continue;
      std::erase(lost_, name);
      away_.push_back(name);
    }
    for (const RosterEntry& node : cluster_.roster) {
      if (!is_one_of(node.name, lost_) && !is_one_of(node.name, away_)) take_part(node.name, node.role);
    }
    for (const auto& [name, group] : wanted_nodes(spec_)) {
      const bool is_there = cluster_.find_node(name) != nullptr && !is_one_of(name, lost_);
      if (is_there || is_one_of(name, options_.skip) || stage == RestoreStage::finish) continue;
      made_.push_back(name);
      take_part(name, group->role);
    }
    warn_of_absent_nodes(stage);
    if (controllers_.empty()) {
      throw Error(ErrorKind::invalid, "no controller can be reached:\n{}", join(plan.warnings, "\n"))
          .next("give -f a spec that lists new machines in their place");
    }
  }

  void take_part(const std::string& name, Role role) {
    present_.push_back(name);
    if (role == Role::controller) controllers_.push_back(name);
  }

  void warn_of_absent_nodes(RestoreStage stage) {
    const auto is_controller = [&](const std::string& name) {
      return cluster_.find_node(name)->role == Role::controller;
    };
    for (const std::string& name : lost_) {
      if (is_one_of(name, made_)) continue;
      plan.warnings.push_back(name + " is not in the spec and does not answer, so it is no longer a node" +
                              (is_controller(name) ? "; keep it off until it is reset, or it may serve old data" : ""));
    }
    for (const std::string& name : away_) {
      const bool misses_it = is_controller(name) && stage == RestoreStage::replace_data;
      plan.warnings.push_back(fmt::format("{} {}; once it is back, `slipway apply` {}", name,
                                          is_one_of(name, options_.skip) ? "is left out" : "does not answer",
                                          misses_it ? "sets its data aside and makes it a member" : "updates it"));
    }
    if (!is_recovery() || cluster_.rescue || stage != RestoreStage::replace_data) return;
    const size_t there = std::ranges::count_if(cluster_.etcd_members, [&](const auto& member) {
      return seen(member.first).state || is_one_of(member.first, stopped_);
    });
    if (2 * there > cluster_.etcd_members.size()) {
      plan.warnings.emplace_back(
          "most controllers are still there: if they can be started and reach each other, quorum returns with no loss");
    }
  }

  void record() {
    Step& step = alone(Action::record_restore, "hold off every other change until the API is back" +
                                                   (lost_.empty() ? "" : ", and give up " + join(lost_, ", ")));
    step.machines = lost_;
    for (const std::string& name : lost_)
      step.deletions.push_back({Deletion::Kind::node, name, cluster_.find_node(name)->id});
  }

  // Returns RestorePlan::gathering.
  size_t gather_machines() {
    const size_t before = plan.steps.size();
    if (spec_.in_cloud() && !made_.empty()) order_machines(spec_, made_);
    if (!cluster_.site) alone(Action::create_network, "the cluster has none yet");
    if (cluster_.site && !observed_.network_running) alone(Action::start_network, "it is stopped");
    begin(kAllAtOnce);
    for (const std::string& name : stopped_) add(Action::start_machine, name, "it is stopped");
    for (const std::string& name : made_) {
      const bool has_machine = seen(name).machine && !spec_.in_cloud();
      add(has_machine ? Action::start_machine : Action::create_machine, name,
          !is_one_of(name, lost_) ? "the spec asks for it"
          : spec_.in_cloud()      ? "it is gone, and is made anew; any volumes that it had are deleted"
                                  : "it is gone, and is made anew");
    }
    begin(kAllAtOnce);
    for (const std::string& name : made_) add(Action::enroll_node, name, "record its key and install trust");
    return plan.steps.size() == before ? 0 : plan.steps.size();
  }

  void send_snapshots() {
    if (is_recovery()) {
      begin();
      add(Action::copy_etcd_data, source_.survivor, "its database becomes the new etcd's data");
    }
    begin(kAllAtOnce);
    for (const std::string& name : controllers_)
      add(Action::send_snapshot, name, "unpack the snapshot beside any data that it has").machines = controllers_;
  }

  bool leads(const std::string& name) const {
    return std::ranges::any_of(observed_.etcd, [&](const EtcdView& view) {
      const auto own = std::ranges::find(view.members, true, &EtcdMember::healthy);
      return own != view.members.end() && own->leader && own->name == name;
    });
  }

  void stop_control_planes(const Strings& names) {
    // A leader that stopped together with its followers would wait 7 s for one of them to take over.
    for (const bool leader : {false, true}) {
      begin(kAllAtOnce);
      for (const std::string& name : names) {
        if (leads(name) == leader) add(Action::stop_control_plane, name, "so that it takes no more writes");
      }
    }
  }

  void switch_data() {
    alone(Action::replace_etcd_ca, "so that no former member can reach the new ones");
    // One that is skipped is stopped too if it answers, or it would serve the old data beside the new.
    Strings serving = controllers_;
    for (const std::string& name : away_) {
      if (cluster_.find_node(name)->role == Role::controller && seen(name).state) serving.push_back(name);
    }
    std::erase(serving, source_.survivor);
    stop_control_planes(serving);
    Step& step = alone(Action::switch_etcd_data, fmt::format("put {} in place on {}, and keep any old data aside",
                                                             is_recovery() ? "the data of " + source_.survivor
                                                                           : "the backup from " + source_.time,
                                                             join(controllers_, ", ")));
    step.machines = controllers_;
    if (cluster_.created) {
      step.deletions = {{Deletion::Kind::writes,
                         is_recovery() ? "that had not reached " + source_.survivor : "since " + source_.time}};
    }
  }

  void start_again(RestoreStage stage) {
    Strings members = controllers_;
    if (stage == RestoreStage::resume)
      std::erase_if(members, [&](const std::string& name) { return !cluster_.etcd_members.contains(name); });
    alone(Action::start_etcd, "on " + join(members, ", ") + ", and restart every kubelet and kube-proxy").machines =
        present_;
    alone(Action::start_api, "on the same controllers; pods that the data lacks then stop").machines = members;
    alone(Action::reconcile_objects, is_recovery() ? "delete the Nodes of machines that are gone"
                                                   : "delete join tokens, and the Nodes of machines that are gone")
        .machines = away_;
  }

  const Spec& spec_;
  const Cluster& cluster_;
  const Observed& observed_;
  const PlanOptions& options_;
  const RestoreSource& source_;
  Strings lost_;         // they leave the roster
  Strings away_;         // they stay in it, and take no part
  Strings stopped_;      // they are started
  Strings made_;         // in place of lost ones, or because the spec has more
  Strings present_;      // all that take part
  Strings controllers_;  // among those
};

}  // namespace

RestorePlan plan_restore(const Spec& spec, const Cluster& cluster, const Observed& observed, const PlanOptions& options,
                         const RestoreSource& source) {
  return RestorePlanner(spec, cluster, observed, options, source).write();
}

void refuse_unreadable_data(const AssetSet& wrote, const AssetSet& wanted, const std::string& what) {
  for (const auto& [name, title] :
       {std::pair{component::kApiserver, "Kubernetes"}, std::pair{component::kEtcd, "etcd"}}) {
    const Version from = wrote.program(name).version;
    const Version to = wanted.program(name).version;
    if (to.minor == from.minor || to.minor == from.minor + 1) continue;
    throw Error(ErrorKind::invalid, "{} is from {} {}, which {} cannot read", what, title, from.str(), to.str())
        .next(fmt::format("give -f a spec with {} {}", title, from.str()));
  }
}

}  // namespace slipway::plan

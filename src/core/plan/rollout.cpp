// The order in which a running cluster changes, and the steps that concern it as a whole.
#include "core/plan/rollout.h"

#include "base/error.h"
#include "core/render/manifests.h"

namespace slipway::plan {

using enum Action;
using namespace component;

Plan Rollout::write() && {
  if (!in_.observed.network_running) {
    plan.blockers.push_back(fmt::format("cluster {} is stopped; `slipway start` starts it", spec_.name));
    return std::move(plan);
  }
  refuse_old_store();
  choose_nodes();
  if (in_.options.remove.empty()) {
    if (!in_.options.restoring) refuse_illegal_versions(in_, all_);
    change();
    plan.edits = edits_of(in_);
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

void Rollout::change() {
  take_back();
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
      configure([&](const Subject& node) { return node.role == Role::worker && !node.due_among(kOfEveryNode).empty(); },
                false);
      manifests();
    }
    update_nodes();
    remove_nodes();
    replace_nodes();
  }
  configure([&](const Subject& node) { return node.role == Role::controller && shrinks_; }, true);
  configure([&](const Subject& node) { return node.role == Role::worker && node.due_among(kOfEveryNode).empty(); },
            members_change_);
  if (!changes_taints()) manifests();
  enforce_network_policies();
  rotate();
  finish();
}

void Rollout::removal() {
  const std::vector<const Subject*> answering = nodes_;
  std::erase_if(nodes_, [&](const Subject* node) {
    return node->name != in_.options.remove || (node->entry == nullptr && !node->has_machine);
  });
  const auto is_way_in = [&](const RosterEntry& node) {
    return node.name != in_.options.remove && cluster_.hosts.contains(node.name);
  };
  if (spec_.lists_hosts() && cluster_.roster.size() > 1 && std::ranges::none_of(cluster_.roster, is_way_in)) {
    throw Error(ErrorKind::invalid,
                "{} is the only host that Slipway can log in to, and the other nodes are reached through it",
                in_.options.remove)
        .next("list one of them under its group's hosts, and apply that first");
  }
  if (spec_.in_cloud() && std::ranges::none_of(all_, [](const Subject& node) { return node.state != nullptr; })) {
    plan.blockers.push_back(
        fmt::format("no node answers, so {} may well be running; `slipway apply` mends the bastion and the firewalls",
                    in_.options.remove));
    return;
  }
  settle();
  forget();
  leave_members();
  if (in_.options.to_replace && members_change_) refuse("no successor could join", quorum_.refusal_to_add());
  if (!nodes_.empty() && !nodes_.front()->gone) remove_nodes();
  // They would renew its certificates for as long as their roster had it.
  if (nodes_.empty() || nodes_.front()->entry == nullptr) return;
  nodes_ = answering;
  configure([](const Subject& node) { return node.role == Role::controller; }, true);
}

void Rollout::choose_nodes() {
  for (const Subject& node : all_) {
    if (!node.left_alone) {
      nodes_.push_back(&node);
      continue;
    }
    const bool has_work = node.state == nullptr || node.leaves || node.quiet_change || !node.due.empty() ||
                          needs_labels(node) || is_unfinished(node) || node.state->previous || !node.outdated.empty();
    if (has_work) plan.left_alone.push_back(node.name);
    if (node.silence.empty() || is_taken_back(node)) continue;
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
    plan.warnings.push_back(
        fmt::format("{} outside group {} left for later", count_of(plan.left_alone.size(), "node"), in_.options.only));
  }
}

bool Rollout::changes_taints() const {
  return std::ranges::any_of(in_.changes, [](const Change& change) {
    return change.field.ends_with("].taints") || change.field.ends_with("].schedulable");
  });
}

bool Rollout::has_absent_controller() const {
  return std::ranges::any_of(all_, [](const Subject& node) {
    return node.left_alone && node.role == Role::controller && node.entry != nullptr;
  });
}

// Nothing may be newer than an apiserver, and that includes one that will come back.
bool Rollout::must_wait_for_apiservers() {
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

void Rollout::settle() {
  begin();
  for (const Subject* node : nodes_) {
    if (node->state == nullptr || !node->state->previous) continue;
    add(settle_node, node->name, "its last change was interrupted: keep that if it works, and otherwise undo it");
  }
}

void Rollout::upgrade_agents() {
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
    plan.warnings.push_back(
        fmt::format("another release of the agent runs on {}; --upgrade-agents replaces it", count_of(behind, "node")));
}

void Rollout::stage() {
  begin(kAllAtOnce);
  for (const Subject* node : nodes_) {
    Strings programs = node->due;
    std::erase_if(programs, [&](const std::string& name) { return node->running(name) == nullptr; });
    if (!programs.empty()) add(stage_assets, node->name, "verify the programs and flags of " + join(programs, ", "));
  }
}

void Rollout::hooks(HookPoint point) {
  begin();
  for (const Hook& hook : hooks_at(spec_, cluster_, point)) {
    if (is_one_of(hook_key(hook, cluster_), cluster_.hooks_done)) continue;
    add(run_hook, hook.name, hook_points().at(static_cast<size_t>(point)) + ": " + hook.run.front());
  }
}

void Rollout::manifests() {
  const Strings wanted = render::flatten(render::core_manifests(spec_, cluster_));
  const bool is_current = cluster_.manifests_tried.empty() && are_same_manifests(cluster_.manifests, wanted);
  if (is_current && !in_.observed.lacks_dns_record) return;
  // CoreDNS may be scheduled anywhere, and its image is never pulled.
  const Revision* good = cluster_.last_good();
  if (!plan.left_alone.empty() && good != nullptr && good->assets.images != cluster_.assets->images) {
    plan.warnings.emplace_back("CoreDNS stays as it is until every node has its new image");
    return;
  }
  begin();
  add(apply_manifests, spec_.name,
      reason_under(in_, {"dns", "discovery.services", "assets.overrides[coredns]"},
                   is_current ? "CoreDNS's record is gone" : "access rules and CoreDNS"))
      .details = manifest_changes(cluster_.manifests, wanted);
}

// It can cut applications off, so only an apply does it, and only once every node can take part.
void Rollout::enforce_network_policies() {
  const std::optional<Strings>& policies = in_.observed.unenforced_policies;
  if (!policies || !in_.options.addons || in_.options.restoring || in_.options.resizing) return;
  const bool are_agents_able =
      in_.options.upgrade_agents || std::ranges::all_of(all_, [](const Subject& node) {
        return node.state == nullptr || is_one_of(feature::kNetworkPolicy, node.state->features);
      });
  if (!are_agents_able || !plan.left_alone.empty()) {
    plan.warnings.push_back(
        fmt::format("NetworkPolicy is not enforced until {}",
                    are_agents_able ? "an apply reaches every node" : "--upgrade-agents has replaced the agents"));
    return;
  }
  begin();
  add(enforce_policies, spec_.name,
      policies->empty() ? "the cluster has no NetworkPolicy, so no traffic changes"
                        : "these policies start to apply, and the traffic that they forbid is dropped")
      .details = *policies;
}

void Rollout::finish() {
  if (plan.left_alone.empty()) {
    hooks(HookPoint::before_finish);
    hooks(HookPoint::after_finish);
  }
  const bool open = plan.left_alone.empty() && cluster_.history.back().outcome != Outcome::applied;
  if (!plan.steps.empty() || (in_.is_recorded && !open)) return;
  begin();
  add(record_spec, spec_.name, reason_to_record(in_));
}

Plan plan_change(const Inputs& inputs) { return Rollout(inputs).write(); }

}  // namespace slipway::plan

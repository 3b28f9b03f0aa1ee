#include "core/plan/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

namespace slipway::plan {
namespace {

// How the summary counts the targets of some kinds of step.
struct Tally {
  std::vector<Action> actions;
  const char* verb;
  const char* noun;  // null when the target is the cluster
};

const std::vector<Tally>& tallies() {
  using enum Action;
  static const std::vector<Tally> all = {
      {{switch_etcd_data}, "replace etcd's data", nullptr},
      {{start_api}, "start etcd and the API", nullptr},
      {{finish_restore}, "apply the rest of the spec", nullptr},
      {{destroy_machines}, "destroy every machine", nullptr},
      {{erase_cluster}, "forget the cluster", nullptr},
      {{reset_host}, "reset", "host"},
      {{remove_node, forget_node}, "remove", "node"},
      {{replace_node}, "replace", "node"},
      {{remove_addon}, "remove", "add-on"},
      {{create_machine}, "add", "node"},
      {{start_machine}, "start", "node"},
      {{roll_node, reboot_node}, "reboot", "node"},
      {{lease_host}, "lease", "host"},
      {{wipe_host}, "wipe", "host"},
      {{return_host}, "return", "host"},
      {{update_etcd, update_apiserver, update_control_plane, update_node, restart_node},
       "restart components on",
       "node"},
      {{start_rotation, rotate_keys}, "rotate keys", nullptr},
      {{change_cloud}, "change the cloud", nullptr},
      {{upgrade_agent}, "upgrade", "agent"},
      {{configure_node, move_node, settle_node}, "reconfigure", "node"},
      {{label_node}, "change the labels or taints of", "node"},
      {{apply_manifests}, "apply the core objects", nullptr},
      {{enforce_policies}, "start to enforce NetworkPolicy", nullptr},
      {{apply_addon}, "apply", "add-on"},
      {{run_hook}, "run", "hook"},
      {{record_spec}, "record the spec", nullptr},
      // These only prepare for others.
      {{fetch_assets,      create_keys,        create_network, start_network,   enroll_node,     expose_api,
        bootstrap_etcd,    stage_assets,       snapshot_etcd,  join_etcd,       leave_etcd,      restore_keys,
        record_restore,    stop_control_plane, copy_etcd_data, send_snapshot,   replace_etcd_ca, start_etcd,
        reconcile_objects, save_last_backup,   empty_cloud,    return_all_hosts},
       nullptr,
       nullptr}};
  return all;
}

bool counts(const Tally& tally, const Step& step) { return std::ranges::count(tally.actions, step.action) > 0; }

}  // namespace

std::string summary(const Plan& plan) {
  std::set<std::string> added;
  std::set<std::string> disrupted;
  for (const Step& step : plan.steps) {
    if (step.action == Action::create_machine) added.insert(step.target);
    if (step.disruptive) disrupted.insert(step.target);
  }
  // Setting a new node up is part of adding it.
  const auto is_news = [&](const Step& step) {
    const bool stands_alone = step.is_for_addon() || step.action == Action::create_machine ||
                              step.action == Action::lease_host || step.action == Action::wipe_host ||
                              step.action == Action::forget_node || step.action == Action::remove_node;
    return stands_alone || !added.contains(step.target);
  };

  Strings parts;
  const auto name_action = [&](const Step& step) {
    const std::string name(action_name(step.action));
    if (!is_one_of(name, parts)) parts.push_back(name);
  };
  for (const Step& step : plan.steps) {
    if (is_news(step) && std::ranges::none_of(tallies(), [&](const Tally& tally) { return counts(tally, step); }))
      name_action(step);
  }
  for (const Tally& tally : tallies()) {
    std::set<std::string> targets;
    for (const Step& step : plan.steps) {
      if (counts(tally, step) && is_news(step)) targets.insert(step.target);
    }
    if (targets.empty() || tally.verb == nullptr) continue;
    parts.push_back(tally.noun == nullptr ? tally.verb
                                          : fmt::format("{} {}", tally.verb, count_of(targets.size(), tally.noun)));
  }
  if (parts.empty()) std::ranges::for_each(plan.steps, name_action);

  std::string text = parts.empty() ? "no steps" : join(parts, ", ");
  if (!disrupted.empty()) text += "; pods are disrupted on " + count_of(disrupted.size(), "node");
  if (!plan.blockers.empty()) text += "; blocked by " + count_of(plan.blockers.size(), "error");
  return text;
}

}  // namespace slipway::plan

#include "engine/steps/rotation.h"

#include <set>

#include "base/json.h"
#include "core/plan/planner.h"
#include "core/render/blend.h"
#include "core/render/node.h"
#include "engine/steps/readiness.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

constexpr size_t kMostNamed = 20;
const std::string kDns = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";

// A backup takes its keys from these copies, so they come before any node uses the keys.
void commit(Operation& operation, ClusterKeys keys) {
  operation.change_keys(std::move(keys));
  operation.wait_for("the controllers to take a copy of the store",
                     [&] { return join(operation.world.connector.copy_store(), "; "); });
}

enum class Standing { in_phase, behind, away };

Standing standing_of(Operation& operation, const Cluster& cluster, const RosterEntry& node) {
  if (is_one_of(node.name, operation.request.options.skip)) return Standing::away;
  Standing standing = Standing::in_phase;
  operation.wait_for(
      node.name + " to take up the keys",
      [&]() -> std::string {
        NodeState state;
        try {
          state = operation.agents().state(node);
        } catch (const Error& error) {
          if (node.role == Role::controller || !is_passing(error)) throw;
          standing = Standing::away;
          return "";
        }
        if (!state.config || state.previous || state.config->key_generation != cluster.keys.generation ||
            !render::components_due(state.config, render::node_config(operation.spec, cluster, node)).empty()) {
          standing = Standing::behind;
          return "";
        }
        const Strings outdated = operation.agents().vitals(node).outdated;
        return outdated.empty() ? awaited_by(node, state.status, {}) : "it has not renewed " + join(outdated, ", ");
      },
      {.pace = 100ms});
  return standing;
}

// Asks again, whatever the plan saw. Returns the workers that are away, or nothing if some node has yet to be updated.
std::optional<Strings> verify(Operation& operation, const Rotation& rotation) {
  const Cluster cluster = operation.cluster();
  const std::vector<RosterEntry> nodes =
      rotation.subjects == Strings{subject::kEncryption} ? cluster.controllers() : cluster.roster;
  std::vector<Standing> standings(nodes.size());
  operation.for_each(nodes.size(), [&](size_t i) { standings[i] = standing_of(operation, cluster, nodes[i]); });
  Strings away;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (standings[i] == Standing::behind) return std::nullopt;
    if (standings[i] == Standing::away) away.push_back(nodes[i].name);
  }
  return away;
}

std::string listed(Strings names, std::string_view separator) {
  if (names.size() > kMostNamed) {
    const size_t more = names.size() - kMostNamed;
    names.resize(kMostNamed);
    names.push_back(fmt::format("and {} more", more));
  }
  return join(names, separator);
}

// By the cluster's own clock, since that is the one that pods' times are taken from.
std::string switched_at(Operation& operation, const Rotation& rotation) {
  if (std::string time = operation.cluster().switched_at; !time.empty()) return time;
  std::string time;
  operation.retry("the API", [&] {
    time = operation.kubernetes().controller_heartbeat();
    if (!rotation.covers(subject::kServiceAccount)) return;
    if (const Strings names = operation.kubernetes().reissue_token_secrets(); !names.empty())
      operation.world.progress.warn("these Secrets have new tokens, and copies of the old ones will stop working: " +
                                    listed(names, ", "));
  });
  if (time.empty()) time = operation.world.clock.timestamp();
  operation.record([&](Cluster& cluster) { cluster.switched_at = time; });
  return time;
}

// Restarts what it may, and returns the pods that are left.
std::vector<KeyHolder> restart_holders(Operation& operation, const std::string& since) {
  const auto may_roll = [&](const KeyHolder& holder) {
    return holder.workload == kDns || (operation.request.restart_pods && !holder.workload.empty());
  };
  std::vector<KeyHolder> holders;
  std::set<std::string> rolled;
  operation.wait_for("pods to restart",
                     [&] {
                       holders = operation.kubernetes().key_holders(since);
                       Strings rolling;
                       for (const KeyHolder& holder : holders) {
                         if (!may_roll(holder)) continue;
                         rolling.push_back(holder.pod);
                         if (!rolled.contains(holder.workload))
                           operation.kubernetes().roll_workload(holder.workload, since);
                         rolled.insert(holder.workload);
                       }
                       if (!rolling.empty())
                         operation.say(operation.spec.name, "restarting " + count_of(rolling.size(), "pod"));
                       return listed(rolling, ", ");
                     },
                     {.pace = 250ms});
  return holders;
}

void let_go_of_the_old(Operation& operation, const Rotation& rotation, const Strings& away) {
  const auto pause = [&](const std::string& reason, const std::string& remedy) {
    if (operation.request.force) return operation.world.progress.warn(reason);
    throw Error(ErrorKind::failed, "the rotation is paused, with old and new keys both accepted: {}", reason)
        .next(fmt::format("{}, and run `{}` again; --force retires the old keys anyway", remedy,
                          plan::command_for(rotation)));
  };
  if (rotation.covers(subject::kAuthorities) && !away.empty())
    pause("the new authorities have not reached " + listed(away, ", "), "bring each node back or remove it");
  if (rotation.covers(subject::kAuthorities) || rotation.covers(subject::kServiceAccount)) {
    Strings pods;
    for (const KeyHolder& holder : restart_holders(operation, switched_at(operation, rotation)))
      pods.push_back(holder.pod + (holder.workload.empty() ? " (nothing can roll it: restart it yourself)" : ""));
    if (!pods.empty())
      pause(fmt::format("{} may still hold the old ones:\n  {}", count_of(pods.size(), "pod"), listed(pods, "\n  ")),
            operation.request.restart_pods ? "restart them"
                                           : "restart them, or add --restart-pods to have their workloads rolled");
  }
  if (!rotation.covers(subject::kEncryption)) return;
  operation.say(operation.spec.name, "storing every Secret again");
  operation.retry("every Secret to be stored again", [&] { operation.kubernetes().rewrite_secrets(); }, {.pace = 1s});
}

}  // namespace

ClusterKeys fresh_keys(Operation& operation) {
  ClusterKeys fresh =
      operation.world.pki.create_keys(fmt::format("{} {}", operation.spec.name, operation.keys().generation + 1));
  choose_cipher(fresh, operation.spec.security.encryption);
  return fresh;
}

void restart_dns(Operation& operation, const std::string& mark) {
  operation.retry("the API", [&] { operation.kubernetes().roll_workload(kDns, mark); });
}

void reset_published_authorities(Operation& operation) {
  const Json list = {{"apiVersion", "v1"},
                     {"kind", "ConfigMap"},
                     {"metadata", {{"name", "extension-apiserver-authentication"}, {"namespace", "kube-system"}}}};
  operation.retry("the API", [&] { operation.kubernetes().remove(compact(list)); });
}

namespace {

// Nodes get the new keys in the next plan.
void make_new_keys(Operation& operation, const Rotation& rotation) {
  operation.say(operation.spec.name, "making new keys");
  ClusterKeys keys = operation.keys();
  ClusterKeys fresh = fresh_keys(operation);
  for (auto& [name, pair] : fresh.authorities)
    pair.bridge = operation.world.pki.bridge(keys.authorities.at(name), pair);
  begin_rotation(keys, rotation, fresh);
  commit(operation, std::move(keys));
  operation.say(operation.spec.name, "distributing the new keys");
}

}  // namespace

void start_rotation(Operation& operation, const Step&) { make_new_keys(operation, {operation.request.rotate}); }

void rotate_keys(Operation& operation, const Step& step) {
  operation.plan_is_stale = true;
  const std::optional<Rotation> rotation = operation.keys().rotation;
  if (!rotation) return make_new_keys(operation, {.subjects = {subject::kEncryption}, .by_spec = true});
  operation.say(step.target, "verifying every node");
  const std::optional<Strings> away = verify(operation, *rotation);
  if (!away) return;
  if (rotation->phase == Phase::switched) let_go_of_the_old(operation, *rotation, *away);
  if (rotation->phase == Phase::retiring && rotation->covers(subject::kAuthorities))
    reset_published_authorities(operation);
  ClusterKeys keys = operation.keys();
  advance_rotation(keys);
  commit(operation, std::move(keys));
  operation.say(step.target, std::array{"switching to the new keys", "retiring the old keys", "rotated"}.at(
                                 static_cast<size_t>(rotation->phase)));
}

}  // namespace slipway::engine

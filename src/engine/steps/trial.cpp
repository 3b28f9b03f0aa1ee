#include "engine/steps/trial.h"

#include "core/model/layout.h"
#include "core/render/blend.h"
#include "core/render/disruption.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "core/render/outside.h"
#include "engine/steps/members.h"
#include "engine/steps/readiness.h"

namespace slipway::engine {
namespace {

using namespace component;

// Between a config's delivery and its verdict there is no safe point.
constexpr Wait kWhole{.to_the_end = true};

void send(Operation& operation, const NodeConfig& config, Trial trial) {
  const std::vector<SecretFile> secrets = secrets_for(operation, config.controller ? Role::controller : Role::worker);
  operation.retry(
      "its agent", [&] { operation.agents().configure(config, secrets, trial); }, kWhole);
}

void await_health(Operation& operation, const RosterEntry& node, const Strings& components, const Wait& wait) {
  operation.wait_for(
      join(components, ", "),
      [&] {
        std::string awaited = awaited_by(node, operation.agents().status(node), components);
        if (awaited.empty()) operation.agents().check_health(node, components);
        return awaited;
      },
      wait);
}

void await_traffic(Operation& operation, const RosterEntry& node, const Strings& components) {
  const std::string pod = render::gate_manifest(operation.spec, operation.cluster(), node.name);
  const auto remove_pod = [&] {
    operation.retry(
        "the API", [&] { operation.kubernetes().remove(pod); }, kUndoing);
  };
  operation.say(node.name, "running a test pod");
  // One that an interrupted run left behind proves nothing of this config.
  remove_pod();
  try {
    operation.wait_for("a pod to run on it",
                       [&]() -> std::string {
                         const NodeStatus status = operation.agents().status(node);
                         if (std::string awaited = awaited_by(node, status, components); !awaited.empty())
                           return awaited;
                         const auto objects = operation.kubernetes().nodes();
                         const std::string awaited = awaited_by_node(node, status, objects);
                         return awaited.empty() ? operation.kubernetes().run_pod(pod) : awaited;
                       },
                       {.to_the_end = true, .pace = 100ms});
  } catch (const Error&) {
    remove_pod();
    throw;
  }
  remove_pod();
}

// Leaves the kubelet stopped, for the next config to start.
void reset_kubelet(Operation& operation, const RosterEntry& node, const render::Disruption& needs, Trial trial) {
  if (needs.checkpoints.empty() && !needs.reboots) return;
  if (needs.reboots && node.role == Role::controller && operation.cluster().created) {
    await_other_apiserver(operation, node);
    make_way_for_restart(operation, node);
  }
  stop_components(operation, node, {kKubelet}, trial);
  if (!needs.checkpoints.empty()) {
    operation.say(node.name, "deleting " + join(needs.checkpoints, " and "));
    Strings argv = {"rm", "-f", "--"};
    argv.insert(argv.end(), needs.checkpoints.begin(), needs.checkpoints.end());
    operation.retry(
        "its machine", [&] { operation.machines().run(node.name, argv, 1min); }, kWhole);
  }
  if (!needs.reboots) return;
  operation.say(node.name, "rebooting");
  operation.machines().reboot(node.name);
  state_of(operation, node);
  // What follows may need this very apiserver, which refuses even a good client while it starts.
  if (trial == Trial::yes && node.role == Role::controller) await_health(operation, node, {kEtcd, kApiserver}, kWhole);
}

// What going back from a trial needs. With the kubelet stopped, either config may have written its checkpoints.
render::Disruption disruption_to_undo(const NodeState& state) {
  if (state.config->find(kKubelet) != nullptr || state.previous->find(kKubelet) == nullptr)
    return render::disruption(*state.config, *state.previous);
  return {.checkpoints = render::kubelet_checkpoints(*state.previous)};
}

}  // namespace

std::vector<SecretFile> secrets_for(Operation& operation, Role role) {
  std::vector<SecretFile> files =
      render::outside_secrets(operation.spec, [&](const std::string& name) { return operation.secret(name); });
  if (role == Role::worker) return files;
  if (const BackupSpec& backup = operation.spec.backup; backup.is_bucket())
    files.push_back(render::backup_credentials(backup, operation.secret(backup.secret)));
  if (!operation.cluster().id.empty())
    std::ranges::move(render::controller_secrets(operation.keys()), std::back_inserter(files));
  return files;
}

void stage_for(Operation& operation, const NodeConfig& config, const Wait& wait) {
  std::vector<ports::StagedFile> files;
  try {
    files = operation.world.assets.files(operation.spec, *operation.cluster().assets, staged_paths(config));
  } catch (Error& error) {
    if (error.kind() != ErrorKind::conflict || operation.cluster().created || operation.cluster().rescue) throw;
    throw std::move(error).next(
        fmt::format("`slipway destroy {}` lets it start afresh, with what the source now gives", operation.spec.name));
  }
  // What every node has goes first, so that workers and controllers are sent it together.
  std::ranges::stable_partition(files, [](const ports::StagedFile& file) {
    return !is_one_of(file.name, kApiAndItsClients) && !file.name.starts_with(kEtcd);
  });
  operation.retry(
      "its agent", [&] { operation.machines().stage(config.node.name, files); }, wait);
}

NodeState state_of(Operation& operation, const RosterEntry& node) {
  NodeState state;
  operation.retry(
      "its agent", [&] { state = operation.agents().state(node); }, kWhole);
  return state;
}

void deliver(Operation& operation, const RosterEntry& node, const Strings& components, Trial trial,
             const Strings& stopped) {
  const Cluster cluster = operation.cluster();
  const NodeState state = state_of(operation, node);
  const NodeConfig next = render::without(
      render::blend(state.config, render::node_config(operation.spec, cluster, node), components), stopped);
  const bool has_assets =
      state.config && state.drift.empty() && components.empty() && staged_paths(*state.config) == staged_paths(next);
  if (!has_assets) stage_for(operation, next, kWhole);
  if (next.virtual_ip && !(state.config && state.config->virtual_ip))
    operation.machines().equip(operation.spec, node.name);
  if (state.config) reset_kubelet(operation, node, render::disruption(*state.config, next), trial);
  // A first trial needs something to go back to.
  if (trial == Trial::yes && !state.config) send(operation, render::blend({}, next, {}), Trial::no);
  send(operation, next, trial);
}

void stop_components(Operation& operation, const RosterEntry& node, const Strings& components, Trial trial) {
  const std::optional<NodeConfig> current = state_of(operation, node).config;
  if (!current) return;
  if (const NodeConfig next = render::without(*current, components); next != *current) send(operation, next, trial);
  operation.wait_for(
      join(components, ", ") + " to stop",
      [&] {
        const NodeStatus status = operation.agents().status(node);
        return std::ranges::any_of(components, [&](const std::string& name) { return status.find(name) != nullptr; })
                   ? "it still runs"
                   : "";
      },
      kWhole);
}

void prove(Operation& operation, const RosterEntry& node, const Strings& components) {
  await_health(operation, node, components, kWhole);
  const bool carries_pods = std::ranges::any_of(
      components, [](const std::string& name) { return name != kHaproxy && is_one_of(name, kOfEveryNode); });
  if (carries_pods) await_traffic(operation, node, components);
}

bool put_back(Operation& operation, const RosterEntry& node) {
  NodeState state;
  operation.retry(
      "its agent", [&] { state = operation.agents().state(node); }, kUndoing);
  if (!state.previous) return true;
  // Once the last member runs a new minor, etcd moves its data on, and the old program refuses to start on it.
  const Component* old = state.previous->find(kEtcd);
  const Component* now = state.config->find(kEtcd);
  const bool crossed =
      old != nullptr && now != nullptr && Version::parse(old->version)->minor < Version::parse(now->version)->minor;
  if (crossed && state.status.runs(kEtcd) && state.status.find(kEtcd)->failures == 0) return false;

  operation.say(node.name, "putting its previous config back");
  const render::Disruption needs = disruption_to_undo(state);
  reset_kubelet(operation, node, needs, Trial::yes);
  operation.retry(
      "its agent", [&] { operation.agents().revert_config(node); }, kUndoing);
  const Strings restarted = render::components_due(needs.reboots ? std::nullopt : state.config, *state.previous);
  if (!restarted.empty()) await_health(operation, node, restarted, kUndoing);
  return true;
}

void try_out(Operation& operation, const RosterEntry& node, const Strings& components,
             const std::function<void()>& then, const std::function<void()>& first) {
  operation.stop_if_asked();
  try {
    if (first) first();
    operation.say(node.name, "starting " + join(components, ", "));
    deliver(operation, node, components, Trial::yes);
    prove(operation, node, components);
    if (then) then();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    std::string aftermath;
    try {
      aftermath = put_back(operation, node) ? "its previous config is back, and the rollout is halted"
                                            : "etcd cannot safely go back a minor, so its new config stays";
    } catch (const Error& second) {
      aftermath = fmt::format("putting its previous config back did not finish: {}", second.what());
    }
    throw Error(ErrorKind::failed, "{}\n{}", error.what(), aftermath)
        .next("mend the spec and apply it, or run `slipway rollback`; `slipway node logs` shows the component's log");
  }
  operation.retry(
      "its agent", [&] { operation.agents().keep_config(node); }, kWhole);
  operation.say(node.name, "updated");
}

}  // namespace slipway::engine

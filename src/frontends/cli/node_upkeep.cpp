// node drain, uncordon, remove, replace and roll.
#include "adapters/os/user.h"
#include "app/changes/lifecycle.h"
#include "app/changes/upkeep.h"
#include "app/on_host/join.h"
#include "app/on_host/on_machine.h"
#include "base/json.h"
#include "engine/engine.h"
#include "engine/steps/drain.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

// Takes the lock, and starts from the spec that the cluster has.
engine::Request lock_for(const Arguments& arguments, Target& target, const char* command) {
  target.workspace.lock(command);
  if (!target.workspace.cluster().created)
    throw Error(ErrorKind::invalid, "cluster {} has never been ready", target.workspace.name)
        .next("finish it first, or destroy it");
  return request_from(arguments, target.workspace.spec());
}

int done(const Arguments& arguments, Target& target, const std::string& node, const char* state,
         const std::string& advice = "") {
  target.progress.finish();
  print_result(arguments, {{"name", node}, {"state", state}}, fmt::format("Node {} is {}.{}\n", node, state, advice));
  return 0;
}

int drain(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  engine::Request request = lock_for(arguments, target, "node drain");
  request.drain_timeout = arguments.duration("timeout", request.spec.rollout.drain_timeout);
  engine::drain(*engine::begin(target.workspace.world(), request), node);
  target.progress.update(node, "drained");
  return done(arguments, target, node, "drained",
              fmt::format(" It stays cordoned until `slipway node uncordon {}`.", node));
}

int uncordon(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  const engine::Request request = lock_for(arguments, target, "node uncordon");
  engine::uncordon(*engine::begin(target.workspace.world(), request), node);
  return done(arguments, target, node, "schedulable");
}

bool is_wanted(const Spec& spec, const std::string& node) {
  return std::ranges::count(wanted_nodes(spec), node, &WantedNode::name) > 0;
}

void take_out(const Arguments& arguments, Target& target, engine::Request request, const PlanOptions& removal) {
  request.options = removal;
  const auto operation = engine::begin(target.workspace.world(), request);
  const Plan steps = engine::make_plan(*operation);
  approve(arguments, target, steps, Consent::named_node);
  engine::apply(*operation, steps);
}

int remove(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  const engine::Request request = lock_for(arguments, target, "node remove");
  take_out(arguments, target, request, {.skip_unreachable = true, .remove = node, .gone = arguments.has("gone")});
  return done(arguments, target, node, "removed",
              is_wanted(request.spec, node) ? " The spec still asks for it, so the next apply makes a new one." : "");
}

int reset_this_host(const Arguments& arguments) {
  os::require_root("resetting this host");
  const auto record = app::this_host();
  if (!record)
    return print_result(arguments, {{"name", nullptr}, {"state", "reset"}}, "This host is no node of any cluster.\n"),
           0;
  const std::string& node = record->machine.name;
  if (arguments.has("NODE") && lower(trim(arguments.text("NODE"))) != node)
    throw Error(ErrorKind::invalid, "this host is node {}, not {}", node, arguments.text("NODE"));
  confirm(arguments,
          fmt::format("End node {} of cluster {} on this host, with no drain, and delete any etcd data that it has?",
                      node, record->cluster_name));
  app::reset_host(record->cluster_id);
  print_result(
      arguments, {{"name", node}, {"state", "reset"}},
      fmt::format("Node {0} is reset. If its cluster still lists it, run `slipway node remove {0} --gone`.\n", node));
  return 0;
}

int reset(const Arguments& arguments) {
  if (arguments.has("this-host")) return reset_this_host(arguments);
  if (!arguments.has("NODE"))
    throw Error(ErrorKind::invalid, "NODE or --this-host is required").next("see `slipway node reset --help`");
  Target target(arguments);
  const std::string node = lower(trim(arguments.text("NODE")));
  target.workspace.joined();
  if (target.workspace.cluster().find_node(node) != nullptr) {
    take_out(arguments, target, lock_for(arguments, target, "node reset"), {.skip_unreachable = true, .remove = node});
  } else {
    target.workspace.lock("node reset");
    confirm(arguments, fmt::format("Take all that Slipway made off the host of {}?", printable(node)));
    app::reset_former_node(target.workspace, node);
  }
  return done(arguments, target, node, "reset");
}

// Making the new node is an apply, and that must do no more than was asked for.
void refuse_other_work(Target& target, const engine::Request& request, const std::string& node) {
  for (const Step& step : engine::make_plan(*engine::begin(target.workspace.world(), request)).steps) {
    if (step.target == node || !app::changes_a_node(step)) continue;
    throw Error(ErrorKind::invalid, "the cluster has other changes pending, such as {} {}", action_name(step.action),
                step.target)
        .next(fmt::format("finish those first; or run `slipway node remove {}`, and then `slipway apply`", node));
  }
}

int replace(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  engine::Request request = lock_for(arguments, target, "node replace");
  if (!is_wanted(request.spec, node))
    throw Error(ErrorKind::invalid, "the spec does not list {}", node).next("`slipway node remove` removes it");
  request.options = {.only = target.workspace.node(node).group, .skip_unreachable = true};
  refuse_other_work(target, request, node);
  take_out(arguments, target, request, {.skip_unreachable = true, .remove = node, .to_replace = true, .gone = true});

  const auto operation = engine::begin(target.workspace.world(), request);
  engine::apply(*operation, engine::make_plan(*operation));
  return done(arguments, target, node, "replaced");
}

int roll(const Arguments& arguments) {
  if (arguments.rest.empty())
    throw Error(ErrorKind::invalid, "there is no command to run")
        .next("slipway node roll -- COMMAND; `true` only reboots");
  Target target(arguments);
  engine::Request request = lock_for(arguments, target, "node roll");
  request.command = arguments.rest;
  const auto operation = engine::begin(target.workspace.world(), request);
  const Plan steps = engine::make_roll_plan(*operation);
  approve(arguments, target, steps, Consent::ask);
  const Strings nodes = engine::roll(*operation, steps);
  target.progress.finish();
  print_result(arguments, {{"nodes", nodes}}, fmt::format("Rolled {}.\n", count_of(nodes.size(), "node")));
  return 0;
}

}  // namespace

std::vector<Command> node_upkeep_commands() {
  const Option node = {"NODE", "The node", Takes::node, true};
  return {{"node drain",
           "Cordon a node and evict its pods",
           {node, {"--timeout", "How long its pods have (default: rollout.drainTimeout)"}},
           drain},
          {"node uncordon", "Let a node take pods again", {node}, uncordon},
          {"node remove",
           "Drain a node, and delete its machine or reset its host",
           {node, {"--gone", "It is lost for good: do not wait for it to answer", Takes::nothing}, timeout_option()},
           remove},
          {"node reset",
           "Remove a node if it is one, and take all that Slipway made off its host",
           {{"NODE", "The node, or a host that was one", Takes::node},
            {"--this-host", "Reset the host that this runs on, with no store", Takes::nothing},
            timeout_option()},
           reset},
          {"node replace", "Remove a node, and make a new one of the same name", {node, timeout_option()}, replace},
          {"node roll",
           "Drain each node in turn, run a command on it and reboot it",
           {{"--group", "Only this group (default: every node)"}, skip_option(), timeout_option()},
           roll,
           "the command"}};
}

}  // namespace slipway::cli

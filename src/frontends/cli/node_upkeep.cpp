// node drain, uncordon, remove, replace and roll.
#include "adapters/os/user.h"
#include "app/on_host/join.h"
#include "app/on_host/on_machine.h"
#include "base/json.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

int done(const Arguments& arguments, const std::string& node, const char* state, const std::string& advice = "") {
  print_result(arguments, {{"name", node}, {"state", state}}, fmt::format("Node {} is {}.{}\n", node, state, advice));
  return 0;
}

int drain(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  engine::intent::Drain intent{node};
  if (arguments.has("timeout")) intent.timeout = patience(arguments);
  change(arguments, target, intent, CommandLine::Shows::warnings);
  return done(arguments, node, "drained", fmt::format(" It stays cordoned until `slipway node uncordon {}`.", node));
}

int uncordon(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  change(arguments, target, engine::intent::Uncordon{node}, CommandLine::Shows::warnings);
  return done(arguments, node, "schedulable");
}

bool is_wanted(const Spec& spec, const std::string& node) {
  return std::ranges::count(wanted_nodes(spec), node, &WantedNode::name) > 0;
}

int remove(const Arguments& arguments) {
  Target target(arguments);
  const std::string node = target.workspace.node(arguments.text("NODE")).name;
  change(arguments, target, engine::intent::RemoveNode{node, arguments.has("gone")});
  return done(arguments, node, "removed",
              is_wanted(target.workspace.spec(), node)
                  ? " The spec still asks for it, so the next apply makes a new one."
                  : "");
}

int reset_this_host(const Arguments& arguments) {
  os::require_root("resetting this host");
  const auto record = app::this_host();
  if (!record) {
    print_result(arguments, {{"name", nullptr}, {"state", "reset"}}, "This host is no node of any cluster.\n");
    return 0;
  }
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
  change(arguments, target, engine::intent::ResetHost{node});
  return done(arguments, node, "reset");
}

int replace(const Arguments& arguments) {
  Target target(arguments);
  std::string node = lower(trim(arguments.text("NODE")));
  // One that an interrupted run has removed is not in the roster.
  if (!is_wanted(target.workspace.spec(), node)) node = target.workspace.node(node).name;
  change(arguments, target, engine::intent::ReplaceNode{node});
  return done(arguments, node, "replaced");
}

int roll(const Arguments& arguments) {
  if (arguments.rest.empty())
    throw Error(ErrorKind::invalid, "there is no command to run")
        .next("slipway node roll -- COMMAND; `true` only reboots");
  Target target(arguments);
  const Strings nodes = change(arguments, target, engine::intent::Roll{arguments.rest}).rolled;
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
           {node,
            {"--gone", "It is lost for good: do not wait for it to answer", Takes::nothing},
            delete_volume_option(),
            timeout_option()},
           remove},
          {"node reset",
           "Remove a node if it is one, and take all that Slipway made off its host",
           {{"NODE", "The node, or a host that was one", Takes::node},
            {"--this-host", "Reset the host that this runs on, with no store", Takes::nothing},
            delete_volume_option(),
            timeout_option()},
           reset},
          {"node replace",
           "Remove a node, and make a new one of the same name",
           {node, delete_volume_option(), timeout_option()},
           replace},
          {"node roll",
           "Drain each node in turn, run a command on it and reboot it",
           {{"--group", "Only this group (default: every node)"}, skip_option(), message_option(), timeout_option()},
           roll,
           "the command"}};
}

}  // namespace slipway::cli

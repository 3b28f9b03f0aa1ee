// node exec, logs, stop, start and reboot.
#include "base/error.h"
#include "base/json.h"
#include "core/model/layout.h"
#include "frontends/cli/approval.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

const Strings kEverywhere = {"agent", "haproxy", "containerd", "kubelet", "kube-proxy"};
const Strings kOnControllers = {"etcd",           "kube-apiserver", "kube-controller-manager",
                                "kube-scheduler", "audit",          "keepalived"};

// A machine that is not enrolled yet is not in the roster, and is just when someone wants to look inside.
std::string machine_name(Target& target, const Arguments& arguments) {
  std::string typed = lower(trim(arguments.text("NODE")));
  if (target.workspace.on_hosts()) {
    if (target.workspace.has_login(typed)) return typed;
    // A node that joined by a token is reached through its agent.
    target.workspace.use_keys();
    return target.workspace.node(typed).name;
  }
  return target.workspace.machines().observe().nodes.contains(typed) ? typed : target.workspace.node(typed).name;
}

int exec(const Arguments& arguments) {
  if (arguments.rest.empty())
    throw Error(ErrorKind::invalid, "there is no command to run").next("slipway node exec NODE -- COMMAND");
  Target target(arguments);
  return target.workspace.machines().exec(machine_name(target, arguments), arguments.rest);
}

int logs(const Arguments& arguments) {
  Target target(arguments);
  Provider& machines = target.workspace.machines();
  const std::string node = machine_name(target, arguments);
  const std::string component = arguments.text("COMPONENT");
  const bool follow = arguments.has("follow");
  const bool on_hosts = target.workspace.on_hosts();
  if (follow && on_hosts && !target.workspace.has_login(node))
    throw Error(ErrorKind::invalid, "{} joined by a token, so there is no login to follow its log over", node)
        .next("leave out --follow");
  if (component == "agent" && on_hosts) {
    return machines.exec(
        node, {"journalctl", "--unit=slipway-agent", "--output=cat", "--no-tail", follow ? "--follow" : "--no-pager"});
  }
  const std::string file = layout::log_file(component);
  if (!machines.read(node, file, follow ? +[](std::string_view) {} : print)) {
    const bool misplaced = is_one_of(component, kOnControllers) && target.workspace.node(node).role == Role::worker;
    if (misplaced) throw Error(ErrorKind::invalid, "{} is a worker, and has no {} log", node, component);
    throw Error(ErrorKind::failed, "{} has not started on {}, so it has no log", component, node)
        .next("`slipway status` says what it waits for");
  }
  return follow ? machines.exec(node, {"tail", "--lines=+1", "--follow=name", "--retry", file}) : 0;
}

template <typename Intent>
int power(const Arguments& arguments) {
  Target target(arguments);
  Intent intent{target.workspace.node(arguments.text("NODE")).name};
  constexpr bool kReboots = std::is_same_v<Intent, engine::intent::Reboot>;
  if constexpr (kReboots) intent.force = arguments.has("force");
  change(arguments, target, intent, kReboots ? CommandLine::Shows::plan : CommandLine::Shows::warnings);
  const char* state = std::is_same_v<Intent, engine::intent::Stop> ? "stopped" : "running";
  print_result(arguments, {{"name", intent.node}, {"state", state}},
               fmt::format("Node {} is {}.\n", intent.node, state));
  return 0;
}

}  // namespace

std::vector<Command> node_commands() {
  const Option node = {"NODE", "The node", Takes::node, true};
  Option component = {"COMPONENT", "Whose log", Takes::text, true, false, kEverywhere};
  component.choices.insert(component.choices.end(), kOnControllers.begin(), kOnControllers.end());
  return {
      {"node", "Act on one node"},
      {"node exec", "Run a command on a node, and exit with its status", {node}, exec, "the command"},
      {"node logs",
       "Print a component's log",
       {node, component, {"-f,--follow", "Keep printing", Takes::nothing}},
       logs},
      {"node stop", "Cut a node's power", {node}, power<engine::intent::Stop>},
      {"node start",
       "Start a node, and wait until it is Ready",
       {node, timeout_option()},
       power<engine::intent::Start>},
      {"node reboot",
       "Stop a node and start it again",
       {node, {"--force", "Reboot it at once, even if that costs etcd its quorum", Takes::nothing}, timeout_option()},
       power<engine::intent::Reboot>}};
}

}  // namespace slipway::cli

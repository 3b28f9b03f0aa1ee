// The part of the health verdict that concerns each node's machine, agent and components.
#include <fmt/core.h>

#include <algorithm>

#include "core/care/health_checks.h"
#include "core/care/log_sentence.h"
#include "core/model/addons.h"

namespace slipway::care {
namespace {

// A component that has exited early this many times in a row is in a crash loop, even while it happens to run.
constexpr int kCrashLoop = 3;

void check_component(HealthCheckup& checkup, const std::string& node, const ComponentStatus& part) {
  const std::string subject = fmt::format("{} on {}", part.name, node);
  const std::string last_error = part.detail.empty() ? "" : ": " + log_sentence(part.detail);
  const Remedy remedy = part.name == component::kEtcd && part.failures > 1 && checkup.has_quorum()
                            ? HealthCheckup::apply("remakes the member if its data is damaged, and keeps the old data")
                            : checkup.read_log(node, part.name);
  const std::optional<ProbeResult>& probe = checkup.seen.nodes.at(node).probe;
  if (part.state == ComponentState::waiting) {
    checkup
        .fault(Subject::component, node, subject + " is waiting" + (part.detail.empty() ? "" : " for " + part.detail),
               checkup.read_log(node, "agent"))
        .may_pass = true;
  } else if (part.state == ComponentState::stopping) {
    checkup.fault(Subject::component, node, subject + " is stopping", remedy).may_pass = true;
  } else if (part.state == ComponentState::crashing) {
    checkup.fault(Subject::component, node, subject + " is crashing" + last_error, remedy);
  } else if (part.failures >= kCrashLoop) {
    checkup.fault(Subject::component, node,
                  fmt::format("{} is crashing, and has exited {} times in a row{}", subject, part.failures, last_error),
                  remedy);
  } else if (probe && probe->components.contains(part.name) && checkup.api_is_up()) {
    checkup
        .fault(Subject::component, node, subject + " fails its health check: " + probe->components.at(part.name),
               remedy)
        .may_pass = true;
  } else if (part.failures > 1) {
    checkup.notice(Subject::component, node, fmt::format("{} has exited {} times in a row", subject, part.failures),
                   remedy);
  }
}

void check_agent(HealthCheckup& checkup, const std::string& node, const NodeObservation& own) {
  if (own.distrusted) {
    const bool controller_answers = std::ranges::any_of(checkup.cluster.controllers(), [&](const RosterEntry& other) {
      return checkup.seen.nodes.at(other.name).status.has_value();
    });
    checkup.fault(Subject::keys, node, node + " does not know this store's authorities",
                  controller_answers ? HealthCheckup::apply("takes it back") : Remedy{});
    return;
  }
  if (!own.status) {
    checkup.fault(Subject::agent, node, fmt::format("the agent of {} does not answer: {}", node, own.agent_error),
                  checkup.run("node reboot " + node, "restarts its machine"));
    return;
  }
  if (own.status->components.empty()) {
    checkup.fault(Subject::agent, node, node + " runs no components", HealthCheckup::apply("writes its config again"))
        .may_pass = true;
  } else if (!own.vitals || !own.probe) {
    checkup
        .fault(Subject::agent, node, fmt::format("the agent of {} cannot check its node: {}", node, own.agent_error),
               checkup.read_log(node, "agent"))
        .may_pass = true;
  }
  for (const ComponentStatus& part : own.status->components) check_component(checkup, node, part);
  // Without the API most of an agent's loops fail, and that has its own finding.
  const bool has_api = checkup.api_is_up() && (!own.probe || own.probe->api.empty());
  for (const std::string& problem : own.status->problems) {
    if (!has_api && contains(problem, "Kubernetes API")) continue;
    checkup
        .fault(Subject::agent, node, node + ": " + problem,
               checkup.run("node logs " + node + " agent", "shows the agent's log"))
        .may_pass = true;
  }
}

void check_node_object(HealthCheckup& checkup, const std::string& node) {
  const auto found = checkup.seen.snapshot.nodes.find(node);
  const Node object = found == checkup.seen.snapshot.nodes.end() ? Node{} : found->second;
  if (object.cordoned) {
    checkup.notice(Subject::node, node, node + (object.held ? " is cordoned" : " is cordoned for a drain by Slipway"),
                   checkup.seen.lock_holder && !object.held
                       ? Remedy{}
                       : checkup.run("node uncordon " + node, "lets it take pods"));
  }
  if (checkup.seen.is_ready(node) || checkup.seen.nodes.at(node).machine != MachineState::running) return;
  const bool lacks_network = checkup.spec.network.plugin == NetworkPlugin::none && network_addon(checkup.spec).empty();
  Remedy remedy = checkup.run("node logs " + node + " kubelet", "shows its kubelet's log");
  if (lacks_network)
    remedy.advice = "network.plugin is none, so check that you have installed a pod network; " + remedy.advice;
  checkup.fault(Subject::node, node,
                node + " is not Ready" + (object.not_ready_reason.empty() ? "" : ": " + object.not_ready_reason),
                remedy);
}

// A join, a repair or a reboot that was interrupted leaves a config that lacks something, and nothing then looks down.
void check_controller_is_whole(HealthCheckup& checkup, const std::string& node, const NodeObservation& own) {
  const auto report = [&](Subject subject, const std::string& cause, const char* effect) {
    // Whoever holds the lock may be in the middle of just that.
    checkup.seen.lock_holder ? checkup.notice(subject, node, cause)
                             : checkup.fault(subject, node, cause, HealthCheckup::apply(effect));
  };
  if (!checkup.cluster.etcd_members.contains(node))
    return report(Subject::etcd, node + " is not a member of etcd", "makes it one");
  if (!own.status || own.status->components.empty()) return;
  Strings missing = component::kApiAndItsClients;
  std::erase_if(missing, [&](const std::string& name) { return own.status->find(name) != nullptr; });
  if (!missing.empty())
    report(Subject::component, fmt::format("{} does not run {}", node, join(missing, ", ")),
           "finishes the change that was interrupted");
}

void check_node(HealthCheckup& checkup, const RosterEntry& node) {
  const std::string& name = node.name;
  const NodeObservation& own = checkup.seen.nodes.at(name);
  if (checkup.api_is_up()) check_node_object(checkup, name);
  if (own.machine != MachineState::running) {
    const bool is_local = checkup.spec.provider.kind == ProviderKind::local;
    if (is_local && own.machine == MachineState::stopped) {
      checkup.fault(Subject::node, name, name + " is stopped", checkup.run("node start " + name, "starts it"));
    } else {
      checkup.fault(Subject::node, name,
                    name + (is_local ? " has lost its machine" : " is blank: its host no longer has Slipway"),
                    HealthCheckup::apply("makes a new node of it"));
    }
    return;
  }
  if (own.new_address) {
    checkup.fault(Subject::node, name, fmt::format("{} is now at {}", name, own.new_address->str()),
                  HealthCheckup::apply("follows it there"));
  }
  if (!own.address_error.empty())
    checkup.fault(Subject::node, name, own.address_error,
                  HealthCheckup::apply("takes the right one as its host's nodeAddress"));
  if (node.role == Role::controller && checkup.cluster.created && !checkup.cluster.rescue && !own.distrusted)
    check_controller_is_whole(checkup, name, own);
  check_agent(checkup, name, own);
}

}  // namespace

void check_nodes(HealthCheckup& checkup) {
  for (const RosterEntry& node : checkup.cluster.roster) check_node(checkup, node);
}

}  // namespace slipway::care

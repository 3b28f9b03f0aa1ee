#include "engine/readiness.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "render/node.h"

namespace slipway::engine {
namespace {

constexpr int kFatalFailures = 4;

// What the node's components still lack, or "".
std::string awaited_by_components(const RosterEntry& node, const NodeStatus& status) {
  if (status.components.empty()) return status.problems.empty() ? "starting its agent" : status.problems.front();
  for (const ComponentStatus& component : status.components) {
    if (component.failures < kFatalFailures || component.state != ComponentState::crashing) continue;
    throw Error(ErrorKind::failed, "{} on {} cannot start: {}", component.name, node.name, component.detail)
        .next(fmt::format("`slipway node logs {} {}` shows its log; mend the cause and run the same command again",
                          node.name, component.name));
  }
  for (const ComponentStatus& component : status.components) {
    if (component.state == ComponentState::waiting) return "waiting for " + component.detail;
    if (component.state != ComponentState::running) return "restarting " + component.name;
  }
  return "";
}

std::string awaited_by_node(Operation& operation, const RosterEntry& node, const NodeStatus& status,
                            const std::map<std::string, KubeNode>& objects) {
  const auto object = objects.find(node.name);
  if (object == objects.end() || object->second.boot_id != status.boot_id) return "waiting for its kubelet to report";
  const StringMap labels = render::labels(group_named(operation.spec, node.group));
  if (!object->second.ready || !std::ranges::includes(object->second.labels, labels)) return "waiting to be Ready";
  return "";
}

struct Verdict {
  std::string activity;
  std::string detail;
};

Verdict judge(Operation& operation, const RosterEntry& node, Dns dns, const std::map<std::string, KubeNode>& objects) {
  Verdict verdict{"waiting for its agent"};
  try {
    const NodeStatus status = operation.agents().status(node);
    verdict = {awaited_by_components(node, status), join(status.problems, "; ")};
    if (verdict.activity.empty()) verdict.activity = awaited_by_node(operation, node, status, objects);
    if (verdict.detail.empty() && objects.contains(node.name)) verdict.detail = objects.at(node.name).reason;
    if (!verdict.activity.empty() || dns == Dns::not_needed) return verdict;
    verdict.activity = "waiting for DNS";
    operation.agents().check_dns(node);
    return {};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    return {verdict.activity, error.what()};
  }
}

}  // namespace

void watch_components(Operation& operation) {
  const std::vector<RosterEntry> nodes = operation.cluster().roster;
  parallel_for(nodes.size(), [&](size_t i) {
    const std::string awaited = awaited_by_components(nodes[i], operation.agents().status(nodes[i]));
    if (!awaited.empty()) operation.world.progress.update(nodes[i].name, awaited);
  });
}

void wait_until_ready(Operation& operation, const std::vector<RosterEntry>& nodes, Dns dns) {
  const ports::World& world = operation.world;
  world.progress.update(operation.spec.name, "waiting for nodes and DNS");
  Duration asked_about_dns = world.clock.now();
  operation.wait_for("the nodes", [&] {
    std::map<std::string, KubeNode> objects;
    Strings awaited;
    try {
      objects = operation.kubernetes().nodes();
      if (world.clock.now() - asked_about_dns > 5s) {
        asked_about_dns = world.clock.now();
        if (const std::string failure = operation.kubernetes().dns_failure(); !failure.empty()) {
          throw Error(ErrorKind::invalid, "CoreDNS cannot start: {}", failure);
        }
      }
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::invalid) {
        throw Error(ErrorKind::failed, "{}", error.what()).next("mend spec.dns and run the same command again");
      }
      // An apiserver that is still starting refuses even a good client.
      awaited.emplace_back(error.what());
    }
    std::vector<Verdict> verdicts(nodes.size());
    parallel_for(nodes.size(), [&](size_t i) {
      verdicts[i] = judge(operation, nodes[i], dns, objects);
      world.progress.update(nodes[i].name, verdicts[i].activity.empty() ? "ready" : verdicts[i].activity);
    });
    for (size_t i = 0; i < nodes.size() && awaited.size() < 5; ++i) {
      const auto& [activity, detail] = verdicts[i];
      if (!activity.empty())
        awaited.push_back(nodes[i].name + " is " + activity + (detail.empty() ? "" : " (" + detail + ")"));
    }
    return join(awaited, "; ");
  });
  world.progress.update(operation.spec.name, "ready");
}

}  // namespace slipway::engine

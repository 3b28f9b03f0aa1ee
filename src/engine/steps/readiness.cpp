#include "engine/steps/readiness.h"

#include <algorithm>

#include "base/error.h"
#include "core/model/addons.h"
#include "core/model/layout.h"

namespace slipway::engine {
namespace {

constexpr int kFatalFailures = 4;
constexpr const char* kWaiting = "waiting for nodes and DNS";
constexpr const char* kNotReady = "waiting to be Ready";

bool has_version_label(const KubeNode& object) {
  const auto label = object.labels.find(layout::kVersionLabel);
  return label != object.labels.end() && Version::parse(label->second) == object.kubelet;
}

// The operator is to install one, and no waiting will bring it.
bool lacks_network(const Spec& spec, const KubeNode& object) {
  return spec.network.plugin == NetworkPlugin::none && network_addon(spec).empty() &&
         contains(object.reason, "NetworkPluginNotReady");
}

struct Verdict {
  std::string activity;
  std::string detail;
};

Verdict judge(Operation& operation, const RosterEntry& node, Dns dns, const std::map<std::string, KubeNode>& objects) {
  Verdict verdict{"waiting for its agent"};
  try {
    const NodeStatus status = operation.agents().status(node);
    verdict = {awaited_by(node, status, {}), join(status.problems, "; ")};
    // One that is halfway in or out of the cluster has no Node to be Ready.
    if (verdict.activity.empty() && status.find(component::kKubelet) == nullptr) return {};
    if (verdict.activity.empty()) verdict.activity = awaited_by_node(node, status, objects);
    if (verdict.activity == kNotReady && lacks_network(operation.spec, objects.at(node.name)))
      return has_version_label(objects.at(node.name)) ? Verdict{} : Verdict{"waiting for its labels"};
    if (verdict.activity.empty() && !has_version_label(objects.at(node.name)))
      verdict.activity = "waiting for its labels";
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

std::string awaited_by(const RosterEntry& node, const NodeStatus& status, const Strings& components) {
  if (status.components.empty()) return status.problems.empty() ? "starting its agent" : status.problems.front();
  std::string awaited;
  for (const ComponentStatus& component : status.components) {
    if (!components.empty() && !is_one_of(component.name, components)) continue;
    if (component.failures >= kFatalFailures && component.state == ComponentState::crashing) {
      throw Error(ErrorKind::failed, "{} on {} cannot start: {}", component.name, node.name, component.detail)
          .next(fmt::format("`slipway node logs {} {}` shows its log; mend the cause and run the same command again",
                            node.name, component.name));
    }
    if (!awaited.empty() || component.state == ComponentState::running) continue;
    awaited =
        component.state == ComponentState::waiting ? "waiting for " + component.detail : "restarting " + component.name;
  }
  return awaited;
}

std::string awaited_by_node(const RosterEntry& node, const NodeStatus& status,
                            const std::map<std::string, KubeNode>& objects) {
  const auto object = objects.find(node.name);
  const ComponentStatus* kubelet = status.find(component::kKubelet);
  if (object == objects.end() || kubelet == nullptr || object->second.boot_id != status.boot_id ||
      object->second.kubelet != Version::parse(kubelet->version)) {
    return "waiting for its kubelet to report";
  }
  return object->second.ready ? "" : kNotReady;
}

std::string awaited_by_dns(Operation& operation) {
  ports::PodWarning warning;
  std::string failure;
  try {
    warning = operation.kubernetes().dns_warning();
    failure = operation.kubernetes().dns_failure();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::locked) throw;
    // The wait that this explains goes on, and meets any lasting fault of the API itself.
  }
  if (warning.is_fatal) {
    throw Error(ErrorKind::failed, "the container runtime cannot start {}", warning.text)
        .next(
            "mend spec.containerd, or runc on that node, and run the same command again; `slipway node logs NODE "
            "containerd` shows more");
  }
  if (!failure.empty()) {
    throw Error(ErrorKind::failed, "CoreDNS cannot start: {}", failure)
        .next("mend spec.dns and run the same command again");
  }
  return warning.text;
}

void watch_components(Operation& operation) {
  const std::vector<RosterEntry> nodes = operation.cluster().roster;
  operation.for_each(nodes.size(), [&](size_t i) {
    const std::string awaited = awaited_by(nodes[i], operation.agents().status(nodes[i]), {});
    if (!awaited.empty()) operation.world.progress.update(nodes[i].name, awaited);
  });
}

void wait_until_ready(Operation& operation, const std::vector<RosterEntry>& nodes, Dns dns) {
  if (operation.spec.is_existing()) return;
  const ports::World& world = operation.world;
  world.progress.update(operation.spec.name, kWaiting);
  std::string dns_warning;
  Duration asked_about_dns = world.clock.now();
  operation.wait_for("the nodes", [&] {
    std::map<std::string, KubeNode> objects;
    Strings awaited;
    try {
      objects = operation.kubernetes().nodes();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::locked) throw;
      // An apiserver that is still starting refuses even a good client.
      awaited.emplace_back(error.what());
    }
    if (world.clock.now() - asked_about_dns > 3s) {
      asked_about_dns = world.clock.now();
      dns_warning = awaited_by_dns(operation);
      world.progress.update(operation.spec.name, kWaiting + (dns_warning.empty() ? "" : ": " + dns_warning));
    }
    std::vector<Verdict> verdicts(nodes.size());
    operation.for_each(nodes.size(), [&](size_t i) {
      verdicts[i] = judge(operation, nodes[i], dns, objects);
      world.progress.update(nodes[i].name, verdicts[i].activity.empty() ? "ready" : verdicts[i].activity);
    });
    for (size_t i = 0; i < nodes.size() && awaited.size() < 5; ++i) {
      const auto& [activity, detail] = verdicts[i];
      if (!activity.empty())
        awaited.push_back(nodes[i].name + " is " + activity + (detail.empty() ? "" : " (" + detail + ")"));
    }
    if (!awaited.empty() && !dns_warning.empty()) awaited.insert(awaited.begin(), dns_warning);
    return join(awaited, "; ");
  });
  world.progress.update(operation.spec.name, "ready");
}

}  // namespace slipway::engine

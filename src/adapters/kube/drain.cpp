// The part of adapters/kube/api.h that evicts pods, and foresees what will stand in the way.
#include <ranges>
#include <set>

#include "adapters/kube/api.h"
#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"
#include "core/care/drains.h"
#include "core/care/fit.h"

namespace slipway::kube {
namespace {

constexpr const char* kStopping = "it is stopping";

std::string full_name(const Json& object) {
  return dig_text(object, "/metadata/namespace") + "/" + dig_text(object, "/metadata/name");
}

Json controller_of(const Json& pod) {
  for (const Json& owner : dig(pod, "/metadata/ownerReferences")) {
    if (dig(owner, "/controller") == true) return owner;
  }
  return nullptr;
}

std::string owner_kind(const Json& pod) { return dig_text(controller_of(pod), "/kind"); }

// A DaemonSet's pod and a static one belong to their node, and one that has ended holds nothing up.
bool must_leave(const Json& pod) {
  const bool ended = is_one_of(dig_text(pod, "/status/phase"), {"Succeeded", "Failed"});
  return !ended && !is_one_of(owner_kind(pod), {"DaemonSet", "Node"});
}

std::string finalizers_of(const Json& pod) {
  const Json& list = dig(pod, "/metadata/finalizers");
  Strings names = list.is_null() ? Strings{} : list.get<Strings>();
  // The Job controller lifts its own as soon as the pod ends.
  std::erase(names, "batch.kubernetes.io/job-tracking");
  return join(names, ", ");
}

bool selects(const Json& budget, const Json& pod) {
  return dig(budget, "/metadata/namespace") == dig(pod, "/metadata/namespace") &&
         care::selects(dig(budget, "/spec/selector"), string_map(dig(pod, "/metadata/labels")));
}

// By the uid of its controller: why the scheduler can place no new pod, which keeps a budget from allowing the next
// eviction.
StringMap unplaced_pods(Client& client) {
  StringMap reasons;
  client.list(with_query("/api/v1/pods", "fieldSelector", "spec.nodeName="), [&](const Json& pod) {
    for (const Json& condition : dig(pod, "/status/conditions")) {
      if (dig_text(condition, "/reason") != "Unschedulable" || owner_kind(pod).empty()) continue;
      reasons[dig_text(controller_of(pod), "/uid")] =
          fmt::format(" (pod {} has nowhere to go: {})", full_name(pod), dig_text(condition, "/message"));
    }
  });
  return reasons;
}

void relabel(care::Node& node, const Marks& old, const Marks& wanted) {
  for (const auto& [key, value] : old.labels) node.labels.erase(key);
  for (const auto& [key, value] : wanted.labels) node.labels[key] = value;
  for (const Taint& taint : old.taints) std::erase(node.taints, taint);
  node.taints.insert(node.taints.end(), wanted.taints.begin(), wanted.taints.end());
}

// It is taken to be like a node of its group, or failing that like any other.
care::Node future_node(const care::ClusterSnapshot& snapshot, const std::string& name, const Marks& marks) {
  const auto peer = std::ranges::find_if(
      snapshot.nodes, [&](const auto& entry) { return std::ranges::includes(entry.second.labels, marks.labels); });
  const care::Node& model = (peer == snapshot.nodes.end() ? snapshot.nodes.begin() : peer)->second;
  care::Node node{name, marks.labels, marks.taints, model.allocatable, {{"Ready", "True"}}};
  node.labels["kubernetes.io/hostname"] = name;
  for (const auto& [key, value] : model.labels) {
    if (peer != snapshot.nodes.end() || key.starts_with("kubernetes.io/")) node.labels.emplace(key, value);
  }
  return node;
}

std::string ask_to_leave(Client& client, const Json& pod) {
  const std::string name = dig_text(pod, "/metadata/name");
  const Json eviction = {{"apiVersion", "policy/v1"},
                         {"kind", "Eviction"},
                         {"metadata", {{"name", name}}},
                         {"deleteOptions", {{"preconditions", {{"uid", dig(pod, "/metadata/uid")}}}}}};
  const http::Response response = client.post(
      fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", dig_text(pod, "/metadata/namespace"), name), eviction);
  if (response.ok() || response.status == 404 || response.status == 409) return kStopping;
  if (!response.body.starts_with('{')) return last_line(response.body);
  const Json status = parse_json(response.body);
  const Json& causes = dig(status, "/details/causes");
  return dig_text(causes.empty() ? status : causes.front(), "/message");
}

}  // namespace

Strings Api::evict(const std::string& node) {
  bool ready = false;
  const Json object = client_.find("/api/v1/nodes/" + node);
  for (const Json& condition : dig(object, "/status/conditions")) {
    ready |= dig_text(condition, "/type") == "Ready" && dig_text(condition, "/status") == "True";
  }
  const std::string now = format_timestamp(WallClock::now());

  std::map<std::string, Json> pods;
  client_.list(with_query("/api/v1/pods", "fieldSelector", "spec.nodeName=" + node),
               [&](const Json& pod) { pods[dig_text(pod, "/metadata/uid")] = pod; });
  {
    // A pod that tolerates the cordon may be put straight back, and chasing its successors would never end.
    const std::scoped_lock lock(mutex_);
    const auto uids = std::views::keys(pods);
    const std::set<std::string>& residents = residents_.try_emplace(node, uids.begin(), uids.end()).first->second;
    std::erase_if(pods, [&](const auto& pod) { return !residents.contains(pod.first); });
  }

  Strings staying;
  std::optional<StringMap> unplaced;
  for (const auto& [uid, pod] : pods) {
    const bool leaving = !dig(pod, "/metadata/deletionTimestamp").is_null();
    const std::string finalizers = finalizers_of(pod);
    // One that is held keeps its name, and a StatefulSet cannot start its successor.
    if (!must_leave(pod) && !(leaving && !finalizers.empty())) continue;
    // Only a kubelet can say that a pod has ended. With none to say it, the pod's time is up when its grace has run
    // out.
    if (leaving && !ready && finalizers.empty() && dig_text(pod, "/metadata/deletionTimestamp") < now) continue;
    std::string why = !leaving             ? ask_to_leave(client_, pod)
                      : finalizers.empty() ? kStopping
                                           : "it is held by the finalizer " + finalizers;
    if (!leaving && why != kStopping) {
      if (!unplaced) unplaced = unplaced_pods(client_);
      why += (*unplaced)[dig_text(controller_of(pod), "/uid")];
    }
    staying.push_back(fmt::format("pod {}: {}", full_name(pod), why));
  }
  std::ranges::sort(staying);
  return staying;
}

Strings Api::cautions(const Strings& drained) {
  std::vector<Json> strict;
  client_.list("/apis/policy/v1/poddisruptionbudgets", [&](const Json& budget) {
    if (dig_number(budget, "/status/disruptionsAllowed") == 0) strict.push_back(budget);
  });

  std::set<std::string> found;
  const std::set<std::string> nodes(drained.begin(), drained.end());
  client_.list("/api/v1/pods", [&](const Json& pod) {
    const std::string node = dig_text(pod, "/spec/nodeName");
    if (!nodes.contains(node) || !must_leave(pod)) return;
    const std::string subject = fmt::format("pod {} on {}", full_name(pod), node);
    if (!finalizers_of(pod).empty())
      found.insert(fmt::format("{} has the finalizer {}, which may hold up its drain", subject, finalizers_of(pod)));
    if (owner_kind(pod).empty()) found.insert(subject + " has no controller, so nothing will start it again");
    for (const Json& budget : strict) {
      if (!selects(budget, pod)) continue;
      const bool never = dig_number(budget, "/status/desiredHealthy") >= dig_number(budget, "/status/expectedPods");
      found.insert(fmt::format("disruption budget {} {} {} go", full_name(budget),
                               never ? "can never let" : "does not now let", subject));
    }
  });

  return {found.begin(), found.end()};
}

Strings Api::stranded_pods(const ports::Drains& drains) {
  care::ClusterSnapshot snapshot;
  client_.list("/api/v1/nodes", [&](const Json& node) { snapshot.add_node(node); });
  if (snapshot.nodes.empty()) return {};
  client_.list("/api/v1/pods", [&](const Json& pod) {
    // Nothing starts a drained pod again unless it has a controller, and cautions() says so.
    if (!owner_kind(pod).empty() || !is_one_of(dig_text(pod, "/spec/nodeName"), drains.drained)) snapshot.add_pod(pod);
  });
  client_.list("/apis/policy/v1/poddisruptionbudgets", [&](const Json& budget) { snapshot.add_budget(budget); });
  client_.list("/api/v1/persistentvolumes", [&](const Json& volume) { snapshot.add_volume(volume); });
  for (const auto& [name, marks] : drains.relabelled) {
    if (snapshot.nodes.contains(name)) relabel(snapshot.nodes.at(name), marks.first, marks.second);
  }
  for (const auto& [name, marks] : drains.added) snapshot.nodes[name] = future_node(snapshot, name, marks);
  return care::stranded_pods(snapshot, drains.drained, drains.removed);
}

}  // namespace slipway::kube

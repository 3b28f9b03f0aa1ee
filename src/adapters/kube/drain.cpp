// The part of adapters/kube/api.h that evicts pods, and foresees what will stand in the way.
#include <ranges>
#include <set>

#include "adapters/kube/api.h"
#include "adapters/kube/follow.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::kube {
namespace {

std::string full_name(const Json& object) {
  return dig_text(object, "/metadata/namespace") + "/" + dig_text(object, "/metadata/name");
}

std::string owner_kind(const Json& pod) {
  for (const Json& owner : dig(pod, "/metadata/ownerReferences")) {
    if (dig(owner, "/controller") == true) return dig_text(owner, "/kind");
  }
  return "";
}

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
  const Json& selector = dig(budget, "/spec/selector");
  const StringMap labels = string_map(dig(pod, "/metadata/labels"));
  if (selector.is_null() || dig(budget, "/metadata/namespace") != dig(pod, "/metadata/namespace")) return false;
  for (const Json& rule : dig(selector, "/matchExpressions")) {
    const auto label = labels.find(dig_text(rule, "/key"));
    const std::string relation = dig_text(rule, "/operator");
    const Json& values = dig(rule, "/values");
    const bool found = label != labels.end() && (!relation.ends_with("In") || std::find(values.begin(), values.end(),
                                                                                        label->second) != values.end());
    if (found != (relation == "In" || relation == "Exists")) return false;
  }
  return std::ranges::includes(labels, string_map(dig(selector, "/matchLabels")));
}

std::string ask_to_leave(Client& client, const Json& pod) {
  const std::string name = dig_text(pod, "/metadata/name");
  const Json eviction = {{"apiVersion", "policy/v1"},
                         {"kind", "Eviction"},
                         {"metadata", {{"name", name}}},
                         {"deleteOptions", {{"preconditions", {{"uid", dig(pod, "/metadata/uid")}}}}}};
  const http::Response response = client.post(
      fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", dig_text(pod, "/metadata/namespace"), name), eviction);
  if (response.ok() || response.status == 404 || response.status == 409) return "it is stopping";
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
  for (const auto& [uid, pod] : pods) {
    const bool leaving = !dig(pod, "/metadata/deletionTimestamp").is_null();
    const std::string finalizers = finalizers_of(pod);
    // One that is held keeps its name, and a StatefulSet cannot start its successor.
    if (!must_leave(pod) && !(leaving && !finalizers.empty())) continue;
    // Only a kubelet can say that a pod has ended. With none to say it, the pod's time is up when its grace has run
    // out.
    if (leaving && !ready && finalizers.empty() && dig_text(pod, "/metadata/deletionTimestamp") < now) continue;
    const std::string why = !leaving             ? ask_to_leave(client_, pod)
                            : finalizers.empty() ? "it is stopping"
                                                 : "it is held by the finalizer " + finalizers;
    staying.push_back(fmt::format("pod {}: {}", full_name(pod), why));
  }
  std::ranges::sort(staying);
  return staying;
}

Strings Api::cautions(const Strings& drained, const Strings& removed) {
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

  if (removed.empty()) return {found.begin(), found.end()};
  client_.list("/api/v1/persistentvolumes", [&](const Json& volume) {
    const std::string affinity = compact(dig(volume, "/spec/nodeAffinity"));
    for (const std::string& node : removed) {
      if (!contains(affinity, '"' + node + '"')) continue;
      found.insert(fmt::format("volume {} is tied to {}, and whatever it keeps on that disk is deleted with it",
                               dig_text(volume, "/metadata/name"), node));
    }
  });
  return {found.begin(), found.end()};
}

}  // namespace slipway::kube

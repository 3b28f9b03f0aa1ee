#include "core/care/snapshot.h"

#include <algorithm>

#include "base/error.h"
#include "base/quantity.h"

namespace slipway::care {
namespace {

// The cluster autoscaler's, which workloads carry already.
const std::string kAnnotations = "cluster-autoscaler.kubernetes.io/";
constexpr int kExpendableBelow = -10;

StringMap texts_in(const Json& object) {
  StringMap texts;
  for (const auto& [key, value] : object.items())
    texts[key] = value.is_string() ? value.get<std::string>() : compact(value);
  return texts;
}

void add(Resources& sum, const Resources& more) {
  for (const auto& [name, amount] : more) sum[name] += amount;
}

// As the scheduler reckons it: init containers run in turn, each beside the sidecars that came before it.
Resources requests_of(const Json& spec) {
  const auto own = [](const Json& holder) { return resources_in(texts_in(dig(holder, "/resources/requests"))); };
  Resources running;
  Resources peak;
  for (const Json& container : dig(spec, "/initContainers")) {
    Resources during = running;
    add(during, own(container));
    if (dig_text(container, "/restartPolicy") == "Always") running = during;
    for (const auto& [name, amount] : during) peak[name] = std::max(peak[name], amount);
  }
  for (const Json& container : dig(spec, "/containers")) add(running, own(container));
  for (const auto& [name, amount] : peak) running[name] = std::max(running[name], amount);
  for (const auto& [name, amount] : own(spec)) running[name] = amount;
  add(running, resources_in(texts_in(dig(spec, "/overhead"))));
  running["pods"] = 1;
  return running;
}

bool is_stuck(const Json& pod) {
  if (!dig_text(pod, "/status/nominatedNodeName").empty() || dig_number(pod, "/spec/priority") < kExpendableBelow)
    return false;
  return std::ranges::any_of(dig(pod, "/status/conditions"), [](const Json& condition) {
    return dig_text(condition, "/type") == "PodScheduled" && dig_text(condition, "/reason") == "Unschedulable" &&
           !contains(lower(dig_text(condition, "/message")), "persistentvolumeclaim");
  });
}

std::string why_it_stays(const Json& pod, const std::string& owner) {
  StringMap annotations = texts_in(dig(pod, "/metadata/annotations"));
  const std::string safe = annotations[kAnnotations + "safe-to-evict"];
  if (safe == "true") return "";
  if (safe == "false") return "is annotated as not safe to evict";
  if (safe == "on-completion") return "is annotated as safe to evict only on completion";
  if (owner.empty()) return "has no controller to start it again";
  const Strings spare = split(annotations[kAnnotations + "safe-to-evict-local-volumes"], ',');
  for (const Json& volume : dig(pod, "/spec/volumes")) {
    const bool is_local = volume.contains("hostPath") ||
                          (volume.contains("emptyDir") && dig_text(volume, "/emptyDir/medium") != "Memory");
    if (is_local && !is_one_of(dig_text(volume, "/name"), spare))
      return "keeps data on its node, in " + dig_text(volume, "/name");
  }
  return "";
}

}  // namespace

Resources resources_in(const StringMap& quantities) {
  Resources resources;
  for (const auto& [name, text] : quantities) resources[name] = parse_quantity(text).value_or(0);
  return resources;
}

void ClusterSnapshot::add_node(const Json& object) {
  StringMap annotations = texts_in(dig(object, "/metadata/annotations"));
  Node node{.name = dig_text(object, "/metadata/name"),
            .labels = texts_in(dig(object, "/metadata/labels")),
            .allocatable = texts_in(dig(object, "/status/allocatable")),
            .cordoned = dig(object, "/spec/unschedulable") == true};
  node.held = node.cordoned && !annotations.contains("slipway/cordoned");
  node.must_stay = annotations[kAnnotations + "scale-down-disabled"] == "true";
  for (const Json& taint : dig(object, "/spec/taints"))
    node.taints.push_back({dig_text(taint, "/key"), dig_text(taint, "/value"), dig_text(taint, "/effect")});
  node.boot_id = dig_text(object, "/status/nodeInfo/bootID");
  for (const Json& condition : dig(object, "/status/conditions")) {
    const std::string type = dig_text(condition, "/type");
    node.conditions[type] = dig_text(condition, "/status");
    if (type == "Ready" && !node.is_ready()) node.not_ready_reason = dig_text(condition, "/message");
  }
  nodes[node.name] = node;
}

void ClusterSnapshot::add_pod(const Json& object) {
  if (is_one_of(dig_text(object, "/status/phase"), {"Succeeded", "Failed"})) return;
  const Json& spec = dig(object, "/spec");
  std::string owner;
  for (const Json& reference : dig(object, "/metadata/ownerReferences")) {
    if (dig(reference, "/controller") == true) owner = dig_text(reference, "/kind");
  }
  Pod pod{.space = dig_text(object, "/metadata/namespace"),
          .name = dig_text(object, "/metadata/name"),
          .node = dig_text(spec, "/nodeName"),
          .labels = texts_in(dig(object, "/metadata/labels")),
          .requests = requests_of(spec),
          .spec = Json::object(),
          .belongs_to_node = is_one_of(owner, {"DaemonSet", "Node"}),
          .is_stopping = !dig(object, "/metadata/deletionTimestamp").is_null()};
  pod.is_stuck = pod.node.empty() && !pod.belongs_to_node && !pod.is_stopping && is_stuck(object);
  if (!pod.belongs_to_node && !pod.is_stopping) pod.stays = why_it_stays(object, owner);
  for (const char* field : {"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"}) {
    if (spec.contains(field)) pod.spec[field] = spec[field];
  }
  for (const Json& container : dig(spec, "/containers")) {
    // Two pods cannot have one port of a host, just as if it were a resource that each node has one of.
    for (const Json& port : dig(container, "/ports")) {
      if (const int64_t number = dig_number(port, "/hostPort"); number != 0)
        pod.requests[fmt::format("port {}/{}", number, dig_text(port, "/protocol"))] = 1;
    }
  }
  for (const Json& volume : dig(spec, "/volumes")) {
    const std::string claim = dig_text(volume, "/persistentVolumeClaim/claimName");
    if (!claim.empty()) pod.claims.push_back(pod.space + "/" + claim);
  }
  pods.push_back(std::move(pod));
}

void ClusterSnapshot::add_budget(const Json& object) {
  budgets.push_back({dig_text(object, "/metadata/namespace"), dig_text(object, "/metadata/name"),
                     dig(object, "/spec/selector"), dig_number(object, "/status/disruptionsAllowed")});
}

void ClusterSnapshot::add_volume(const Json& object) {
  const Json& terms = dig(object, "/spec/nodeAffinity/required/nodeSelectorTerms");
  if (terms.is_null()) return;
  volumes.push_back({dig_text(object, "/metadata/name"),
                     dig_text(object, "/spec/claimRef/namespace") + "/" + dig_text(object, "/spec/claimRef/name"),
                     terms});
}

// Storage drivers each have a label of their own for a node, and its value is the node's name.
Strings ClusterSnapshot::volumes_on(const std::string& node) const {
  const auto names_it = [&](const Json& rule) {
    const Json& values = dig(rule, "/values");
    return dig_text(rule, "/operator") == "In" && std::find(values.begin(), values.end(), node) != values.end();
  };
  const auto selects_it = [&](const Json& term) {
    return std::ranges::any_of(dig(term, "/matchExpressions"), names_it) ||
           std::ranges::any_of(dig(term, "/matchFields"), names_it);
  };
  Strings names;
  for (const Volume& volume : volumes) {
    if (std::ranges::any_of(volume.terms, selects_it)) names.push_back(volume.name);
  }
  return names;
}

std::string ClusterSnapshot::volume_on(const std::string& node) const {
  const Strings names = volumes_on(node);
  return names.empty() ? "" : names.front();
}

}  // namespace slipway::care

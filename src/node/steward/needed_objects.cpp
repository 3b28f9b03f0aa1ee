#include "node/steward/needed_objects.h"

#include <algorithm>

#include "core/model/layout.h"
#include "core/render/manifests.h"

namespace slipway::steward {
namespace {

// Deleting a binding of any other subject is how an operator revokes its access.
bool binds_only_components(const Json& object) {
  return std::ranges::all_of(dig(object, "/subjects"), [](const Json& subject) {
    return is_one_of(dig_text(subject, "/name"),
                     {"kube-apiserver-kubelet-client", "slipway:agents", "slipway:stewards"});
  });
}

// CoreDNS is repaired as an add-on, and the observers' role is for people.
bool is_left_out(const Json& object) {
  return is_one_of(dig_text(object, "/metadata/name"), {"coredns", "slipway:coredns", "kube-dns", "slipway:observer"});
}

}  // namespace

std::vector<NeededObject> needed_objects(const Cluster& cluster) {
  if (!cluster.created || cluster.rescue || cluster.history.empty()) return {};
  const bool is_settled = cluster.history.back().outcome == Outcome::applied;
  std::vector<NeededObject> needed;
  for (const std::string& manifest : cluster.manifests) {
    Json object = parse_json(manifest);
    // These follow the spec, so an apply that has not ended may have removed them.
    if (!is_settled && dig_text(object, "/metadata/name") == "slipway:discovery") continue;
    if (!is_left_out(object) && binds_only_components(object)) needed.push_back({std::move(object)});
  }
  needed.push_back({parse_json(render::controllers_manifest(cluster))});
  if (!is_settled) return needed;
  std::map<std::string, StringMap> groups;
  for (const RosterEntry& node : cluster.roster) {
    const auto marks = cluster.marks.find(node.name);
    if (marks != cluster.marks.end() && !marks->second.labels.contains("")) groups[node.group] = marks->second.labels;
  }
  for (const auto& [group, labels] : groups)
    needed.push_back({parse_json(render::group_manifest(group, labels)), true});
  return needed;
}

bool is_edited(const Json& live, const Json& wanted) {
  const bool has_other_writer = std::ranges::any_of(dig(live, "/metadata/managedFields"), [](const Json& entry) {
    return dig_text(entry, "/manager") != "slipway" &&
           std::ranges::any_of(Strings{"f:rules", "f:subjects", "f:roleRef", "f:data"},
                               [&](const std::string& field) { return dig(entry, "/fieldsV1").contains(field); });
  });
  for (const char* field : {"/rules", "/subjects", "/roleRef", "/data"}) {
    if (dig(live, field) != dig(wanted, field) && (has_other_writer || dig(live, field).empty())) return true;
  }
  // Agents find a table by this label.
  const Json& labels = dig(wanted, "/metadata/labels");
  return labels.contains(layout::kTableLabel) && !dig(live, "/metadata/labels").contains(layout::kTableLabel);
}

bool is_component_rbac(const Json& object) {
  const std::string name = dig_text(object, "/metadata/name");
  return dig(object, "/metadata/labels").contains("kubernetes.io/bootstrapping") &&
         (name.starts_with("system:controller:") ||
          is_one_of(name, words("system:node-proxier system:kube-scheduler system:volume-scheduler "
                                "system:kube-controller-manager system:kubelet-api-admin")));
}

}  // namespace slipway::steward

#include <algorithm>
#include <set>

#include "core/spec/binding.h"
#include "core/spec/checks.h"
#include "core/spec/fields.h"
#include "core/spec/names.h"

namespace slipway::spec {
namespace {

constexpr const char* kGroups = "spec.nodeGroups";

// Length is all that can go wrong: GROUP-N splits at its last hyphen, so groups with different names share no node's.
void check_node_names(const Review& review, const NodeGroup& group, const std::string& path) {
  const std::string last = fmt::format("{}-{}", group.name, std::max(group.most(), 1));
  if (group.hosts || last.size() <= kMaxDnsLabel || !review.sound(path + ".name")) return;
  review.findings.add(review.at(path + ".name"),
                      "{}.name: the node name {} is longer than {} characters; drop {} of them", path, last,
                      kMaxDnsLabel, last.size() - kMaxDnsLabel);
}

void check_taints(const Review& review, const NodeGroup& group, const std::string& path) {
  std::set<std::string> seen;
  for (size_t i = 0; i < group.taints.size(); ++i) {
    const std::string item = item_path(path + ".taints", i);
    const std::string taint = group.taints[i].key + ":" + group.taints[i].effect;
    if (!review.sound(item) || seen.insert(taint).second) continue;
    review.findings.add(review.at(item), "{}: duplicate taint {}; keep one for each key and effect", item, taint);
  }
}

void check_controllers(const Review& review) {
  int controllers = 0;
  Strings counts;
  Position at = review.at(kGroups);
  for (size_t i = 0; i < review.spec.node_groups.size(); ++i) {
    const NodeGroup& group = review.spec.node_groups[i];
    const std::string path = item_path(kGroups, i);
    if (!review.sound(path + ".role")) return;
    if (group.role != Role::controller) continue;
    const std::string size = path + (group.hosts ? ".hosts" : ".count");
    if (review.origins.doubted(size) || review.origins.given(path + ".autoscale") ||
        (group.hosts && review.origins.given(path + ".count")))
      return;
    controllers += group.count;
    if (counts.size() < 6) counts.push_back(review.cite(size, std::to_string(group.count)));
    at = std::max(at, review.at(size));
  }
  if (counts.empty()) {
    review.findings.add(at, "{} has no controller; give a group role: controller and {}", kGroups,
                        review.spec.lists_hosts() ? "1, 3 or 5 hosts" : "a count of 1, 3 or 5");
  } else if (controllers != 1 && controllers != 3 && controllers != 5) {
    review.findings.add(at, "the cluster has {}, from {}; etcd's quorum needs 1, 3 or 5",
                        count_of(controllers, "controller"), join(counts, " and "));
  }
}

}  // namespace

std::optional<int> check_nodes(const Review& review) {
  if (review.origins.doubted(kGroups)) return std::nullopt;
  check_controllers(review);
  int nodes = 0;
  bool counted = true;
  Position last_count;
  for (size_t i = 0; i < review.spec.node_groups.size(); ++i) {
    const NodeGroup& group = review.spec.node_groups[i];
    const std::string path = item_path(kGroups, i);
    check_node_names(review, group, path);
    check_taints(review, group, path);
    counted = counted && review.sound(path + ".count") && review.sound(path + ".autoscale");
    nodes += group.most();
    last_count = std::max(last_count, review.at(path + ".count"));
  }
  if (!counted) return std::nullopt;
  if (nodes <= kMaxNodes) return nodes;
  review.findings.add(last_count, "{} has {} nodes; Kubernetes supports at most {}", kGroups, nodes, kMaxNodes);
  return std::nullopt;
}

}  // namespace slipway::spec

#include "core/policy/pod_index.h"

#include <algorithm>
#include <set>

namespace slipway::policy {

PodIndex::PodIndex(const ClusterObjects& objects) : objects_(objects) {
  for (const auto& [name, pod] : objects.pods) {
    if (pod.node.empty()) continue;
    by_namespace_[pod.space].push_back(&pod);
    for (const Port& port : pod.named_ports) by_port_[port.name].emplace_back(&pod, &port);
  }
}

PodList PodIndex::in_namespace(const std::string& space, const Selector& pods) { return select({space}, pods); }

PodList PodIndex::in_namespaces(const Selector& namespaces, const Selector& pods) {
  const auto [spaces, is_new] = namespaces_.try_emplace(namespaces);
  if (is_new) {
    for (const auto& [name, labels] : objects_.namespaces) {
      if (matches(namespaces, labels)) spaces->second.emplace_back(name);
    }
  }
  return select(spaces->second, pods);
}

PodIndex::Lists& PodIndex::by_value_of(const std::string& key) {
  const auto [lists, is_new] = by_label_.try_emplace(key);
  if (!is_new) return lists->second;
  for (const auto& [name, pod] : objects_.pods) {
    if (const auto label = pod.labels.find(key); label != pod.labels.end() && !pod.node.empty())
      lists->second[label->second].push_back(&pod);
  }
  return lists->second;
}

PodList PodIndex::select(const std::vector<std::string_view>& spaces, const Selector& selector) {
  // Every match is in one of the namespaces' lists, and in one of the lists of each label that is required.
  std::vector<const PodList*> shortest;
  size_t fewest = objects_.pods.size() + 1;
  const auto consider = [&](Lists& lists, const auto& keys) {
    std::vector<const PodList*> chosen;
    size_t count = 0;
    for (const std::string_view key : keys) {
      const auto list = lists.find(key);
      if (list == lists.end()) continue;
      chosen.push_back(&list->second);
      count += list->second.size();
    }
    if (count >= fewest) return;
    fewest = count;
    shortest = std::move(chosen);
  };
  consider(by_namespace_, spaces);
  for (const Requirement& requirement : selector) {
    if (requirement.is_negated || requirement.values.empty()) continue;
    consider(by_value_of(requirement.key),
             std::set<std::string_view>(requirement.values.begin(), requirement.values.end()));
  }

  PodList found;
  for (const PodList* list : shortest) {
    for (const Pod* pod : *list) {
      if (std::ranges::binary_search(spaces, std::string_view(pod->space)) && matches(selector, pod->labels))
        found.push_back(pod);
    }
  }
  return found;
}

}  // namespace slipway::policy

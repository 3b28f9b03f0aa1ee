#include "core/care/drains.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/care/fit.h"

namespace slipway::care {
namespace {

// Placing one pod reads every other. In a cluster with more, only those that can hold up a drain are placed.
constexpr size_t kMostPodsToPlace = 3000;

bool covers(const Budget& budget, const Pod& pod) {
  return budget.space == pod.space && selects(budget.selector, pod.labels);
}

// The taint matters to a pod whose spread counts only the nodes that it tolerates, as CoreDNS's does.
void close_to_pods(Node& node) {
  node.cordoned = true;
  node.taints.push_back({"node.kubernetes.io/unschedulable", "", "NoSchedule"});
}

// Takes the node's pods off it, and returns those that no other node takes.
std::vector<const Pod*> drain_on(Board& board, const ClusterSnapshot& snapshot, const std::string& node) {
  const auto place = std::ranges::find_if(board.places, [&](const Place& each) { return each.node.name == node; });
  if (place == board.places.end()) return {};
  close_to_pods(place->node);
  std::vector<const Pod*> stranded;
  for (const Pod* pod : std::exchange(place->pods, {})) {
    if (pod->belongs_to_node || pod->is_stopping) continue;
    const bool matters = snapshot.pods.size() <= kMostPodsToPlace ||
                         std::ranges::any_of(snapshot.budgets, [&](const Budget& each) { return covers(each, *pod); });
    if (matters && board.place(*pod) == nullptr) stranded.push_back(pod);
  }
  return stranded;
}

std::string stranded_warning(const ClusterSnapshot& snapshot, const std::string& node,
                             const std::vector<const Pod*>& pods, bool comes_back) {
  Strings names;
  for (const Pod* pod : pods) names.push_back(pod->full_name());
  std::ranges::sort(names);
  Strings budgets;
  for (const Budget& budget : snapshot.budgets) {
    if (std::ranges::count_if(pods, [&](const Pod* pod) { return covers(budget, *pod); }) > budget.allowed)
      budgets.push_back(budget.space + "/" + budget.name);
  }
  const std::string outcome =
      !budgets.empty() ? fmt::format("PodDisruptionBudget {} will therefore stop the drain", join(budgets, " and "))
      : comes_back     ? "no replacement runs until the node is back"
                       : "no replacement will run";
  return fmt::format("{} on {} {} nowhere to go when it is drained: {}; {}; first add a node that can run {}{}",
                     count_of(pods.size(), "pod"), node, pods.size() == 1 ? "has" : "have", join(names, ", "), outcome,
                     pods.size() == 1 ? "it" : "them", budgets.empty() ? "" : ", or relax the budget");
}

}  // namespace

Strings stranded_pods(const ClusterSnapshot& snapshot, const Strings& drained, const Strings& removed) {
  Strings warnings;
  Board lasting(snapshot);
  const auto examine = [&](Board& board, const std::string& node, bool comes_back) {
    const std::vector<const Pod*> pods = drain_on(board, snapshot, node);
    if (!pods.empty()) warnings.push_back(stranded_warning(snapshot, node, pods, comes_back));
  };
  for (const std::string& node : drained) {
    if (is_one_of(node, removed)) continue;
    Board for_one_turn = lasting;
    examine(for_one_turn, node, true);
  }
  // Nodes are removed last, and none of them is a lasting home for another's pods.
  for (Place& place : lasting.places) {
    if (is_one_of(place.node.name, removed)) close_to_pods(place.node);
  }
  for (const std::string& node : removed) examine(lasting, node, false);
  return warnings;
}

}  // namespace slipway::care

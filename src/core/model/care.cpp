#include "core/model/care.h"

#include <algorithm>

namespace slipway {

void CareRecord::add(const Task& task, TaskResult ending, const Strings& failed_nodes, Duration now) {
  constexpr size_t kMostOthers = 200;
  FinishedTask finished{task.kind, task.group, task.nodes, task.node_id, {}, ending, now};
  Strings all;
  for (const auto& [node, zone] : ending == TaskResult::succeeded ? StringMap{} : task.after.zones) {
    all.push_back(zone);
    if (is_one_of(node, failed_nodes)) finished.zones.push_back(zone);
  }
  if (finished.zones.empty()) finished.zones = all;
  deeds.push_back(std::move(finished));
  // Replacements are what the cap counts, so only their age takes them off.
  size_t excess = deeds.size() - std::min(deeds.size(), kMostOthers);
  std::erase_if(deeds, [&](const FinishedTask& old) {
    const bool counts = old.kind == task::kReplace && old.ending != TaskResult::refused;
    if (now - old.ended > 24h) return true;
    if (counts || excess == 0) return false;
    --excess;
    return true;
  });
}

}  // namespace slipway

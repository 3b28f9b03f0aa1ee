#include "model/cluster.h"

#include <algorithm>

namespace slipway {

const RosterEntry* Cluster::find_node(std::string_view node) const {
  const auto found = std::ranges::find(roster, node, &RosterEntry::name);
  return found == roster.end() ? nullptr : &*found;
}

std::string_view outcome_name(Outcome outcome) {
  return std::array{"unfinished", "partial", "failed", "applied"}.at(static_cast<size_t>(outcome));
}

std::vector<RosterEntry> Cluster::serving_controllers() const {
  std::vector<RosterEntry> found = controllers();
  if (etcd_members.empty()) return found;
  std::erase_if(found, [&](const RosterEntry& node) { return !etcd_members.contains(node.name); });
  return found;
}

const Revision* Cluster::last_good(int before) const {
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const Revision& entry) {
    return entry.number < before && entry.outcome == Outcome::applied;
  });
  return found == history.rend() ? nullptr : &*found;
}

std::vector<RosterEntry> Cluster::controllers() const {
  std::vector<RosterEntry> found;
  for (const RosterEntry& node : roster) {
    if (node.role == Role::controller) found.push_back(node);
  }
  return found;
}

}  // namespace slipway

#include "model/cluster.h"

#include <algorithm>

namespace slipway {

const RosterEntry* Cluster::find_node(std::string_view node) const {
  const auto found = std::ranges::find(roster, node, &RosterEntry::name);
  return found == roster.end() ? nullptr : &*found;
}

std::vector<RosterEntry> Cluster::controllers() const {
  std::vector<RosterEntry> found;
  for (const RosterEntry& node : roster) {
    if (node.role == Role::controller) found.push_back(node);
  }
  return found;
}

}  // namespace slipway

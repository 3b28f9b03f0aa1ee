#include "adapters/etcd/upkeep.h"

#include <algorithm>

namespace slipway::etcd {
namespace {

constexpr int64_t kWorthwhile = int64_t{100} << 20;

}  // namespace

bool needs_defragmenting(const Usage& usage, int64_t quota) {
  const int64_t unused = usage.size - usage.in_use;
  if (usage.alarm) return unused > quota / 20;
  if (usage.size > quota / 10 * 8) return unused > quota / 5;
  return unused > std::max(usage.in_use, kWorthwhile);
}

std::optional<int> place_in_line(const Usages& members, const std::string& name, int64_t quota) {
  const std::optional<Usage>& own = members.at(name);
  if (!own || !needs_defragmenting(*own, quota)) return std::nullopt;
  int place = 0;
  for (const auto& [other, usage] : members) {
    // Under the alarm the cluster has stopped already, and a member that is down must not keep it so.
    if (!usage && !own->alarm) return std::nullopt;
    if (!usage || (needs_defragmenting(*usage, quota) && std::tie(usage->leads, other) < std::tie(own->leads, name)))
      ++place;
  }
  return place;
}

bool has_room(const Usages& members, int64_t quota) {
  return std::ranges::all_of(
      members, [&](const auto& member) { return !member.second || member.second->size < quota / 10 * 9; });
}

}  // namespace slipway::etcd

#include "core/model/retention.h"

#include <algorithm>

namespace slipway {
namespace {

constexpr size_t kWorkersToTry = 3;

std::string day_of(const BackupEntry& entry) { return entry.time.substr(0, entry.time.find('T')); }

}  // namespace

std::set<std::string> surplus_backups(const std::vector<BackupEntry>& all, const BackupEntry& newest,
                                      const Retention& retention) {
  std::set<std::string> surplus;
  std::set<std::string> days;
  int kept = 1;
  int64_t total = 0;
  for (auto entry = all.rbegin(); entry != all.rend(); ++entry) {
    if (entry->cluster_id != newest.cluster_id) continue;
    if (entry->file != newest.file && entry->era == newest.era && entry->kind == newest.kind) {
      const bool is_daily = entry->kind == backup_kind::kScheduled && day_of(*entry) < day_of(newest) &&
                            days.size() < kDailyBackups && days.insert(day_of(*entry)).second;
      if (++kept > retention.keep && !is_daily) surplus.insert(entry->file);
    }
    if (!surplus.contains(entry->file)) total += entry->size;
  }
  for (const BackupEntry& entry : all) {
    const bool may_go =
        entry.cluster_id == newest.cluster_id && entry.kind == backup_kind::kScheduled && entry.file != newest.file;
    if (total > retention.budget && may_go && surplus.insert(entry.file).second) total -= entry.size;
  }
  return surplus;
}

std::vector<RosterEntry> backup_holders(const std::vector<RosterEntry>& roster) {
  std::vector<RosterEntry> holders;
  const auto add = [&](Role role, size_t most) {
    for (const RosterEntry& node : roster) {
      if (node.role == role && holders.size() < most) holders.push_back(node);
    }
  };
  add(Role::controller, roster.size());
  if (holders.size() == 1) add(Role::worker, 1 + kWorkersToTry);
  return holders;
}

}  // namespace slipway

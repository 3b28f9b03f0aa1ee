// Which backups are dropped, and which nodes hold those that are not in a bucket.
#pragma once

#include <limits>
#include <set>

#include "core/model/backup.h"

namespace slipway {

// Beside the newest scheduled ones, the last of each of this many earlier days stays.
constexpr size_t kDailyBackups = 7;

struct Retention {
  int keep = 0;                                          // of the kind and era of the newest, which is among them
  int64_t budget = std::numeric_limits<int64_t>::max();  // bytes, for all of the cluster's
};

// The files to drop from `all`, which is oldest first. `newest` stays whatever its time. So do those that were made by
// hand and those of other clusters, and unless the budget needs their room, those of other eras.
std::set<std::string> surplus_backups(const std::vector<BackupEntry>& all, const BackupEntry& newest,
                                      const Retention& retention);

// Every controller. A lone one is followed by a few workers, of which the first that answers holds the second copy.
std::vector<RosterEntry> backup_holders(const std::vector<RosterEntry>& roster);

}  // namespace slipway

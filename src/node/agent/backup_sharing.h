// Keeps the backups that are not in a bucket on more than one machine. Controllers offer theirs in signed messages.
// A worker only receives, so it can plant nothing on a controller.
#pragma once

#include "adapters/os/files.h"
#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// Gives this controller's backups to the other holders among `nodes`, and has each drop what is surplus there. Returns
// why none of them has them all; or "", as it does when there is no other holder.
std::string share_backups(const NodeConfig& config, const std::vector<RosterEntry>& nodes,
                          const std::stop_token& stop = {});

// Does that whenever the folder changes, and every minute.
void keep_backups_shared(BackgroundTask& task, const NodeConfig& config);
// What the loop last found.
std::string backup_sharing_problem();

// These answer protocol::kShareBackups and protocol::kSharedBackup.
std::string receive_backups(const NodeConfig& config, const std::string& body);
os::Path offered_backup(const NodeConfig& config, const std::string& body);

}  // namespace slipway::agent

// A controller's part in founding etcd anew from a snapshot. The data that it had is set aside, never deleted.
#pragma once

#include "adapters/os/files.h"
#include "core/model/backup.h"

namespace slipway::agent {

// Pieces come in order, from 0.
void receive_snapshot(off_t offset, std::string_view bytes);
// Makes the new data beside the old. Returns whether the revision could be moved on.
bool prepare_data(const EtcdRestore& order, const std::string& node);

// Returns once etcd and the API have ended. They stay stopped until the node has that era's data and config.
void halt_for(int64_t era, const std::function<void()>& wake);
// Each needs a halted node. The second may be repeated.
os::Path halted_database();
void adopt_data(int64_t era);

}  // namespace slipway::agent

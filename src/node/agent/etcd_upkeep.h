// Keeps this controller's member within its quota, with no need of the API.
#pragma once

#include "base/background_tasks.h"
#include "base/guarded.h"
#include "core/model/observed.h"

namespace slipway::agent {

// Defragments it in its turn. Under the NOSPACE alarm it compacts first, and clears the alarm once there is room.
void keep_etcd(BackgroundTask& task, const NodeConfig& config, Guarded<std::optional<EtcdSpace>>& space);

}  // namespace slipway::agent

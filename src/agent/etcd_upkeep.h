// Keeps this controller's member within its quota, with no need of the API.
#pragma once

#include "base/chores.h"
#include "base/guarded.h"
#include "model/observed.h"

namespace slipway::agent {

// Defragments it in its turn. Under the NOSPACE alarm it compacts first, and clears the alarm once there is room.
void keep_etcd(Chore& chore, const NodeConfig& config, Guarded<std::optional<EtcdSpace>>& space);

}  // namespace slipway::agent

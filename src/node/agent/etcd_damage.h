// Telling an etcd member that fails because of its data from one that fails for any other reason.
#pragma once

#include "core/model/observed.h"

namespace slipway::agent {

// For NodeState::etcd_damage. The data is looked at only while the member cannot start, and is never changed.
std::string etcd_damage(const NodeConfig& config, const NodeStatus& status);

}  // namespace slipway::agent

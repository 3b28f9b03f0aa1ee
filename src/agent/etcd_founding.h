// The one-time command that founds an etcd cluster, and the guard that stops it from ever happening twice.
#pragma once

#include <optional>

#include "model/node_config.h"

namespace slipway::agent {

// Repeating the command is harmless. Once the member has had data, it changes nothing.
void accept_bootstrap(const EtcdBootstrap& bootstrap);

// The flags to start etcd with: the founding ones while the command is pending, and none once there is data. Nothing
// at all if it must not start, because with neither it would found an empty cluster by itself.
std::optional<Strings> etcd_start_flags();

}  // namespace slipway::agent

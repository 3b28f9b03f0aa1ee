// This controller's etcd member, on the engine's behalf.
#pragma once

#include "model/observed.h"
#include "os/files.h"

namespace slipway::agent {

// Each failure to reach the member, and each refusal, is an Error of kind `unavailable`.
EtcdView etcd_view(const NodeConfig& config);
void change_etcd(const NodeConfig& config, const EtcdChange& change);

// Saves one, verifies it, and deletes all but the last few.
os::Path snapshot_etcd(const NodeConfig& config);

}  // namespace slipway::agent

// What upstream asks for before a node's kubelet or containerd starts with other settings.
#pragma once

#include "core/model/node_config.h"

namespace slipway::render {

struct Disruption {
  bool drains = false;
  Strings checkpoints;  // files to delete while the kubelet is stopped
  bool reboots = false;
};

// It is the same in both directions. Nothing is needed unless both configs run a kubelet.
Disruption disruption(const NodeConfig& from, const NodeConfig& to);

// Those of the CPU manager and the memory manager. The config must run a kubelet.
Strings kubelet_checkpoints(const NodeConfig& config);

// Whether its kubelet keeps anything from pods for the system.
bool has_reservation(const NodeConfig& config);

}  // namespace slipway::render

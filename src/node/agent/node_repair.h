// A kubelet registers only as it starts, so a Node object that is deleted would stay away.
#pragma once

#include "node/agent/pod_network.h"

namespace slipway::agent {

// Makes the Node again with the pod ranges that its pods have, asks for a restart of the kubelet, and calls `wake`. It
// asks the API only once the node has left the route table.
void keep_node_object(BackgroundTask& task, const NodeConfig& config, const PodRoutes& routes,
                      const std::function<void()>& wake);

}  // namespace slipway::agent

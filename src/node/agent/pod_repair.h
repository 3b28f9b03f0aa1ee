// Puts back what the CNI plugins set up once, as each pod started: its port on the bridge, and its host ports.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// For the built-in network. Pods keep running, and keep their addresses.
void keep_pod_attachments(BackgroundTask& task, const NodeConfig& config);

}  // namespace slipway::agent

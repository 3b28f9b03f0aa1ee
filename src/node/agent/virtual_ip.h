// The API's virtual IP, which keepalived moves to a controller whose apiserver is ready.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

Component keepalived_component();
// Keeps keepalived told whether this node's apiserver is ready. One that is stopping says no, and goes on serving.
void track_apiserver(BackgroundTask& task, const NodeConfig& config);

}  // namespace slipway::agent

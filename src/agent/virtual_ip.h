// The API's virtual IP, which keepalived moves to a controller whose apiserver is ready.
#pragma once

#include "base/chores.h"
#include "model/node_config.h"

namespace slipway::agent {

Component keepalived_component();
// Keeps keepalived told whether this node's apiserver is ready. One that is stopping says no, and goes on serving.
void track_apiserver(Chore& chore, const NodeConfig& config);

}  // namespace slipway::agent

// kube-proxy writes only what has changed, so it does not notice that its rules were flushed. A new one writes them
// all.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// Asks for a restart of kube-proxy, and calls `wake`, when the rules that it has written are gone.
void keep_service_rules(BackgroundTask& task, const NodeConfig& config, const std::function<void()>& wake);

}  // namespace slipway::agent

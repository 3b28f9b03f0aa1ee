// Puts back the files, links, sysctls, secrets and binaries of a config, and the agent's own state files.
#pragma once

#include "adapters/haproxy/balancer.h"
#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// `repaired` is called after each repair, since a component may have been waiting for it.
void keep_files(BackgroundTask& task, const NodeConfig& config, const haproxy::Balancer& balancer,
                const std::function<void()>& repaired);

}  // namespace slipway::agent

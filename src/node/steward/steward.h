// The loops that run on one controller at a time: the route table, NetworkPolicy rules, labels, DNS replicas, add-ons,
// backups, and calling lost nodes.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::steward {

// Stands for the Lease, and serves while it holds it.
void stand(BackgroundTask& task, const NodeConfig& config);

}  // namespace slipway::steward

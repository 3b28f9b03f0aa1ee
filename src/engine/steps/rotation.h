// Replacing a cluster's keys. Each phase is an ordinary rollout, which a rotate-keys step ends.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// A whole new set, whose authorities have names that the cluster has never used.
ClusterKeys fresh_keys(Operation& operation);

// Apiservers only ever add to the list of authorities that extensions trust. This has them make it again.
void reset_published_authorities(Operation& operation);

// Returns once CoreDNS has begun to replace its pods.
void restart_dns(Operation& operation, const std::string& mark);

}  // namespace slipway::engine

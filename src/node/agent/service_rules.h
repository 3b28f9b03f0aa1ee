// The rules that kube-proxy leaves behind when it stops.
#pragma once

#include "base/background_tasks.h"
#include "core/model/node_config.h"

namespace slipway::agent {

// Removes them once, when a node's config drops kube-proxy, since those that appear later are its successor's.
void tend_service_rules(BackgroundTask& task, const NodeConfig& config);
bool has_old_service_rules();

// For just before kube-proxy starts. In nftables mode it empties the chain of an endpoint that has gone and deletes it
// later, and the next kube-proxy takes any chain that it finds for a filled one. So an endpoint that came back between
// the two would never get traffic again.
void set_aside_emptied_chains();

}  // namespace slipway::agent

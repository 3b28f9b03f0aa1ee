// Drawing a cluster's hosts from pools, and giving them back.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// Gives each node of a pool's group a host in the spec's headcount. Without the lock it only says which it would draw.
void draw_hosts(Workspace& workspace, Spec& spec, bool locked);

// Those that are no longer nodes, or never became one. Each is wiped first, or else by whoever draws it next.
void return_hosts(Workspace& workspace);
// Every one, once the cluster has been taken off all but those that were `skipped`.
void return_all_hosts(Workspace& workspace, const Strings& skipped);

// The nodes of pools whose hosts do not answer.
Strings silent_pool_nodes(Workspace& workspace);

// Whether the group's pool has a host that nobody has, and that answers.
bool has_spare_host(Workspace& workspace, const NodeGroup& group);

}  // namespace slipway::app

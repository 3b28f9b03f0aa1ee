// Powering a cluster and its nodes off and on, and taking it down. The workspace must be locked.
#pragma once

#include "app/workspace.h"

namespace slipway::app {

// Starts whatever is stopped, and returns once the cluster works.
void start_cluster(Workspace& workspace, Duration patience);

// Returns once the node works. If too few controllers are running for that, it returns with the machine on, and says
// so.
void start_node(Workspace& workspace, const RosterEntry& node, Duration patience);

void destroy_cluster(Workspace& workspace);

// The cluster's network and blank machines, with nothing on them. Benchmarks run other tools on these.
void make_bare_machines(Workspace& workspace, const Spec& spec);

}  // namespace slipway::app

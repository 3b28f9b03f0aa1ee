// Powering a cluster and its nodes off and on, and taking it down. The workspace must be locked.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// Starts whatever is stopped, and returns once the cluster works.
void start_cluster(Workspace& workspace, Duration patience);

// Returns once the node works. If too few controllers are running for that, it returns with the machine on, and says
// so.
void start_node(Workspace& workspace, const RosterEntry& node, Duration patience);

// A host is shut down in order, and not if that would cost etcd its quorum, unless `at_any_cost`.
void reboot_node(Workspace& workspace, const RosterEntry& node, Duration patience, bool at_any_cost);

// For a host that is no node: it was removed while it was away, or never got as far.
void reset_former_node(Workspace& workspace, const std::string& name);

// The hosts to `skip` are left as they are.
void destroy_cluster(Workspace& workspace, const Strings& skip);

// The cluster's network and blank machines, with nothing on them. Benchmarks run other tools on these.
void make_bare_machines(Workspace& workspace, const Spec& spec);

}  // namespace slipway::app

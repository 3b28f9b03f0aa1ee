// Reading the state of a cluster's add-ons, and which of their workloads lack pods.
#pragma once

#include "app/workspace/workspace.h"
#include "core/care/observations.h"

namespace slipway::app {

// Four requests, and one more for each workload that is not ready. A failure is noted in the result.
care::AddonObservations observe_addons(Workspace& workspace, kube::Client& client);

}  // namespace slipway::app

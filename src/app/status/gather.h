// Collecting what a cluster's health is judged from. It only reads: from the store, the provider, the agents and the
// API.
#pragma once

#include "app/workspace/workspace.h"
#include "core/care/observations.h"

namespace slipway::app {

// What cannot be reached is noted in the result, and is no error.
care::Observations gather_observations(Workspace& workspace, const Spec& spec, const Cluster& cluster);

}  // namespace slipway::app

// What Kubernetes's own controllers have made in a cloud. OpenTofu knows nothing of it, so a destroy sees to it first.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// Each is as ports::Cleanup describes it.
std::optional<CloudLeftovers> find_leftovers(Workspace& workspace);
std::vector<CloudVolume> clear_leftovers(Workspace& workspace, const Strings& volumes, const ports::Pacing& pacing);
void destroy_blindly(Workspace& workspace);

}  // namespace slipway::app

// A node that holds a PersistentVolume's data is deleted only if the request names that volume.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Adds each such volume to its step's deletions, or else to the plan's blockers.
void plan_local_volumes(Operation& operation, Plan& plan, const Observed& observed);

// Just before the node is deleted, since a pod may have come and got a volume after the plan was made.
void refuse_to_lose_volumes(Operation& operation, const std::string& node);

}  // namespace slipway::engine

// Reading from a workload and its pods whether it is ready, and why not.
#pragma once

#include "core/care/observations.h"

namespace slipway::care {

// Empty if the Deployment, DaemonSet or StatefulSet has all its pods ready, or is being deleted.
std::optional<UnreadyWorkload> shortfall_of(const std::string& addon, const std::string& kind, const Json& object);
// Fills in `pod`, `reason` and `is_starting` from the workload's pods.
void explain_shortfall(UnreadyWorkload& workload, const std::vector<Json>& pods, WallClock::time_point now);

}  // namespace slipway::care

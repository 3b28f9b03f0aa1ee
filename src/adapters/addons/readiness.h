// Whether an object works yet, and why not.
#pragma once

#include "adapters/addons/objects.h"
#include "adapters/kube/client.h"

namespace slipway::addons {

// False for a kind that is ready once it exists.
bool has_readiness(const Ref& ref);

// What it is waiting for, or "". A DaemonSet may lack as many pods as there are nodes down.
std::string awaited_by(const Json& object, int64_t nodes_down = 0);
// A Job or a Pod that will not be tried again.
bool has_failed(const Json& object);

// What is wrong with one of its pods, in the pod's own words, or "".
std::string pods_reason(kube::Client& client, const Json& object);

}  // namespace slipway::addons

// Keeps a command that has lost the cluster's lock from changing this node.
#pragma once

#include <functional>

#include "core/model/cluster.h"

namespace slipway::agent {

// Returns the newest fence that this node has been shown, which is `offered` unless that is out of date.
Fence raise_fence(const Fence& offered);

// Writes its file again from the copy, if that is damaged. It does not wait for a change, which may be waiting for the
// caller's thread to end.
void check_fence();

// Runs `change` unless the fence is out of date. No newer one is acknowledged until it has ended.
std::string behind_fence(const Fence& offered, const std::function<std::string()>& change);

}  // namespace slipway::agent

// Which pods a plan's drains would leave with no node to run on.
#pragma once

#include "core/care/snapshot.h"

namespace slipway::care {

// A warning for each drained node that has such pods. The nodes go one at a time, and each comes back unless it is
// among those `removed`.
Strings stranded_pods(const ClusterSnapshot& snapshot, const Strings& drained, const Strings& removed);

}  // namespace slipway::care

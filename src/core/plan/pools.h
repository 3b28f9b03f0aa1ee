// The steps that take hosts from pools and give them back.
#pragma once

#include "core/model/plan.h"
#include "core/model/pools.h"

namespace slipway::plan {

// A host is leased, and wiped if need be, only for a node that the plan makes. It is returned once its node has gone.
void add_pool_steps(Plan& plan, const PoolChanges& pools);

}  // namespace slipway::plan

// The terms on which a cluster's lock is held.
#pragma once

#include "base/time.h"

namespace slipway::store {

constexpr Duration kLease = 30s;

enum class Takeover { if_abandoned, always };

}  // namespace slipway::store

// What is true of a stored file at every moment of a cluster's life, a half-made or half-restored one included.
#pragma once

#include "core/model/cluster.h"

namespace slipway::store {

// Each says what does not hold, or gives "".
std::string broken_invariant(const Cluster& cluster);
std::string broken_invariant(const ClusterKeys& keys);
std::string broken_invariant(const Access& observer);

}  // namespace slipway::store

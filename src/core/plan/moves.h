// Noticing that a node has come back with another address.
#pragma once

#include "core/model/observed.h"

namespace slipway::plan {

// The node as the roster should have it: itself, unless it has lost an address or the spec names another. Throws an
// Error of kind `invalid` if there is no telling which address is the new one.
RosterEntry where_it_is(const Spec& spec, const RosterEntry& node, const ObservedNode& seen);

}  // namespace slipway::plan

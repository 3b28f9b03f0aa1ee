// Waiting until nodes really work, and noticing early when they never will.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Shows what each node's components are waiting for. Throws, in the component's own words, if one cannot start.
void watch_components(Operation& operation);

enum class Dns : bool { not_needed, needed };

// Until each of these nodes runs all its components, is Ready since it last booted, and gets answers from DNS.
void wait_until_ready(Operation& operation, const std::vector<RosterEntry>& nodes, Dns dns = Dns::needed);

}  // namespace slipway::engine

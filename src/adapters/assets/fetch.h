// Sending each asset to the source that gives it, and recording the result in the cache's index.
#pragma once

#include <string>
#include <vector>

#include "adapters/assets/sources.h"

namespace slipway::assets {

// What the index knows a request by. It holds no password.
std::string identity_of(const Wanted& wanted, const std::string& source);

// Fetches them all, in parallel, whatever the cache holds. `deliver` is called one call at a time.
void fetch(const std::vector<Wanted>& list, const std::string& source, Cache& cache, const Report& report,
           const Deliver& deliver);

}  // namespace slipway::assets

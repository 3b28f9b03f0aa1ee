// HAProxy, nft and keepalived with all that they load, for hosts that cannot install them.
#pragma once

#include <vector>

#include "adapters/assets/cache.h"
#include "adapters/assets/report.h"
#include "core/model/assets.h"

namespace slipway::assets {

// AssetSet::host_files, in the cache: this host's own if it has all three, and otherwise those that apt offers. They
// are never mixed, since they share one C library. Each program is run once with only the others to load from.
std::vector<Program> gather_host_programs(Cache& cache, const Report& report);

}  // namespace slipway::assets

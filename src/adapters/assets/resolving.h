// What the operations of resolve.h share with each other and with the inventory.
#pragma once

#include <set>

#include "adapters/assets/cache.h"
#include "adapters/assets/catalog.h"
#include "adapters/assets/report.h"
#include "adapters/assets/resolve.h"
#include "core/model/assets.h"

namespace slipway::assets {

// Never empty, and safe to call from any thread. The functions below need such a one.
Report serialized(const Report& report);

// The source with the password that choose_source() masked.
std::string reachable(const Spec& spec, const std::string& source);

// The digests among `labels` (digest to name) that the cache cannot supply. It warns of each that is damaged, and
// discards it.
std::set<std::string> unusable(const StringMap& labels, const Cache& cache, const Report& report);

std::vector<Program> programs_of(const Asset& asset, const AssetSet& set);

// Programs, host files, and core images under the names that they were built with.
AssetSet resolve_as_built(const Spec& spec, const std::string& source, Cache& cache, const Report& report);

}  // namespace slipway::assets

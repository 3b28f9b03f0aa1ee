// Filling a folder that a web server can offer as a spec's assets.source.
#pragma once

#include <map>

#include "adapters/assets/cache.h"
#include "adapters/assets/inventory.h"
#include "adapters/assets/report.h"
#include "core/model/spec.h"

namespace slipway::assets {

struct MirroredFiles {
  Strings paths;                        // within the folder
  std::map<std::string, Version> pins;  // by asset: what a spec must name, as it would otherwise ask for another
};

// Releases are copied as they were published, or packed in that shape if the source is packages or a bundle. It adds
// to what the folder holds, and refuses to replace a file with another.
MirroredFiles fill_mirror(const Spec& spec, const os::Path& folder, Cache& cache, const Report& report,
                          const Extras& extras = {});

}  // namespace slipway::assets

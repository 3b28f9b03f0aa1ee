// Under which name nodes know each image, and whether they load it from an archive or pull it.
#pragma once

#include <set>

#include "adapters/assets/cache.h"
#include "adapters/assets/report.h"
#include "adapters/assets/secrets.h"
#include "core/model/assets.h"
#include "core/model/spec.h"

namespace slipway::assets {

bool is_core(const Image& image);
// A core image's reference under `repository`, or as it was built if that is empty. It needs the archive in the cache,
// unless the reference already has a digest.
std::string core_reference(const Image& image, const std::string& repository, const Cache& cache);

// As written, less those whose imagePullPolicy is Never: `image load` supplies them under their own names.
std::set<std::string> static_pod_images(const Spec& spec);

// Decides how nodes get one of those, and adds that to `set`. `pinned` is the name that they had for it, or "".
void place_pod_image(const Spec& spec, const std::string& written, const std::string& pinned, AssetSet& set,
                     Cache& cache, const Report& report, const Secrets& secrets);

}  // namespace slipway::assets

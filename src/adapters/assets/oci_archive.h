// An OCI archive of one image, to and from skopeo's `dir:` layout, which is the one that keeps every kind of manifest
// byte for byte.
#pragma once

#include "adapters/assets/cache.h"
#include "adapters/assets/image_name.h"

namespace slipway::assets {

// Of the archive's image: "sha256:...".
std::string digest_of(const os::Path& archive);

// Stores the folder's image in the cache, as an archive that containerd imports under `name`. Returns its SHA-256.
std::string pack_image(const os::Path& folder, const ImageName& name, Cache& cache);
void unpack_image(const os::Path& archive, const os::Path& folder);

}  // namespace slipway::assets

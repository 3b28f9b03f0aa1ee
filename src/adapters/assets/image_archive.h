// A user's image archive, made ready for containerd to import.
#pragma once

#include <string>

#include "adapters/os/files.h"
#include "base/text.h"

namespace slipway::assets {

// Streams `in`, a `docker save` or OCI-layout tar that may be compressed, to `out` as a plain tar whose images have the
// full names that the CRI looks for. Returns those names. `name`, unless empty, names the archive's one image.
// A file that cannot be used is an Error of kind `invalid`, and leaves no `out`.
Strings prepare_image_archive(const os::Path& in, const os::Path& out, const std::string& name);

}  // namespace slipway::assets

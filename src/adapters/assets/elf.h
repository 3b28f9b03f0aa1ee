// What a 64-bit ELF file asks of the dynamic loader.
#pragma once

#include "adapters/os/files.h"
#include "base/text.h"

namespace slipway::assets {

// Both are empty for a static program, and for a file of any other kind.
struct Linkage {
  std::string loader;  // a path
  Strings libraries;   // the names of those that it needs directly
};

Linkage linkage_of(const os::Path& file);

}  // namespace slipway::assets

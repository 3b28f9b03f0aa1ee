// Ranges of releases as kOps' channels write them, such as ">=1.28.0 <1.31.0 || 1.33.x".
#pragma once

#include "base/version.h"

namespace slipway::addons {

// An empty range holds every release. Throws an Error of kind `invalid` for one that is malformed.
bool is_in_range(const Version& release, std::string_view range);

// A release with any suffix, such as 1.2.3-rc.1, in SemVer's order. Throws likewise.
std::strong_ordering compare_releases(std::string_view one, std::string_view other);

}  // namespace slipway::addons

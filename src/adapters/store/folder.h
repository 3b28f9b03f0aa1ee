// A cluster's files in a folder. Under sudo it is read and written as the invoking user.
#pragma once

#include "adapters/store/objects.h"

namespace slipway::store {

// A folder that holds no files when its lock ends is removed.
std::unique_ptr<Objects> open_folder(const os::Path& folder, Duration lease);

}  // namespace slipway::store

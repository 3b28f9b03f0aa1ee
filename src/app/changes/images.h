// Puts a user's images on every node.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// `name`, unless empty, names the archive's one image. Returns the names that pods can use.
Strings load_images(Workspace& workspace, const os::Path& archive, const std::string& name);

}  // namespace slipway::app

// Gathering what someone needs in order to see why a cluster does not work.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// Writes a tar archive of the cluster's record, spec, objects, and each node's config and logs, with secrets taken out.
// `status` is the text of its status. What cannot be had is noted in the archive, and returned.
Strings write_support_bundle(Workspace& workspace, const std::function<std::string()>& status, const os::Path& file);

}  // namespace slipway::app

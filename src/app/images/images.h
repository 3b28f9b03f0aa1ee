// Puts a user's images on every node.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// `name`, unless empty, names the archive's one image. Returns the names that pods can use.
Strings load_images(Workspace& workspace, const os::Path& archive, const std::string& name);

// While another command holds the lock, the cluster's record cannot be written. So an archive is noted in a document of
// its own, which that command or the next one moves into the record.
std::vector<Image> images_awaiting_record(store::Documents& documents, const std::string& cluster_id);
void forget_awaiting_images(store::Documents& documents, const std::string& cluster_id,
                            const std::vector<Image>& recorded);

}  // namespace slipway::app

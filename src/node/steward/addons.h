// Putting back what is deleted or edited in an add-on, from its release in the cluster.
#pragma once

#include "base/background_tasks.h"

namespace slipway::steward {

void keep_addons(BackgroundTask& task, int api_proxy_port);

}  // namespace slipway::steward

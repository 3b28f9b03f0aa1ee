// Runs one of the operator's hooks on this host.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

// Its output is shown when it ends. Throws with its last line if it fails.
void run_hook(Workspace& workspace, const Hook& hook, StringMap environment);

}  // namespace slipway::app

// Looking at each cluster in turn: for its health, and for what healing and scaling make of it.
#pragma once

#include "frontends/server/runner.h"

namespace slipway::server {

// Until it is stopped.
void monitor_health(const store::Location& root, store::Documents& documents, Fleet& fleet, Runner& runner,
                    const std::stop_token& stop);

}  // namespace slipway::server

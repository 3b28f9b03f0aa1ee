// The programs that a node takes from its host's own packages.
#pragma once

#include "node/host/messages.h"

namespace slipway::host {

// Adds to the report the packages that are missing, and as problems whatever installing them cannot mend.
void check_programs(const Strings& programs, Report& report);
// Installs those that are missing. Throws unless all are then there, and new enough.
void install_programs(const Installation& installation);

}  // namespace slipway::host

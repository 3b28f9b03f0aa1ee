// Downloading a host's packages before they are installed. A download can be cut short at a deadline, which would leave
// an installation half done.
#pragma once

#include "adapters/os/process.h"

namespace slipway::host {

// `install` is the package manager's command, without the packages. Throws, and suggests a bundle, unless they are all
// in its cache within the limit.
void download_packages(const os::Command& install, const Strings& packages, Duration limit);

}  // namespace slipway::host

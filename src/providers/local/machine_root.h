// A machine's file system: its own folders, with the host's programs read-only among them.
#pragma once

#include "providers/local/files.h"

namespace slipway::local {

// Builds it and makes it the root. The caller is already in the machine's namespaces.
void enter_machine_root(const ClusterFolder& cluster, const Network& network, const MachineSettings& machine);

}  // namespace slipway::local

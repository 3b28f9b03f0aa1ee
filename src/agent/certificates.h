// Gets this node the certificates that its config lists, and new ones before they expire.
#pragma once

#include "agent/issuer.h"
#include "base/chores.h"

namespace slipway::agent {

// A controller serves itself from `own`; a worker, for which that is null, asks the controllers in turn. `issued` is
// called after files have changed.
void keep_certificates(Chore& chore, const NodeConfig& config, const Issuer* own, const std::function<void()>& issued);

}  // namespace slipway::agent

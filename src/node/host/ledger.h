// Every file, link, block of lines and sysctl that a node's config puts on its host, with what was there before.
//
// Each is written down before it is made. That is the proof by which it is taken off again, when a config drops it or
// the host is reset. What someone else has since put in its place is left.
#pragma once

#include "core/model/node_config.h"

namespace slipway::host {

// Makes the host have just what the config lists. It goes on after a failure, and returns each one.
Strings settle(const NodeConfig& config);

// How the host differs from the config.
Strings drift_from(const NodeConfig& config);

// Writes the ledger again from its copy, if it is damaged.
void check_ledger();

}  // namespace slipway::host

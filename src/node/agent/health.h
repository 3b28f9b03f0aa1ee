// Asking this node's components whether they work.
#pragma once

#include "core/model/observed.h"

namespace slipway::agent {

// Each throws an Error of kind `unavailable` that says what does not.
void check_health(const NodeConfig& config, const NodeStatus& status, const Strings& components);
void check_dns(const NodeConfig& config);

// The APIs that this node's apiserver has served since it started and that a later minor removes, with that minor.
StringMap doomed_apis(const NodeConfig& config);

}  // namespace slipway::agent

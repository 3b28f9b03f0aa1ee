// A controller's answers to a host that has a token. Each throws an Error of kind `denied` unless the token is good.
#pragma once

#include "adapters/roster/messages.h"
#include "node/agent/runtime.h"

namespace slipway::agent {

std::string join_kit(const Enrolment& own, const NodeConfig& config, const roster::Request& request);
// The staged file that the request names, if the token's kit lists it.
os::Path join_asset(const Enrolment& own, const NodeConfig& config, const roster::Request& request);
// Spends the token.
Enrolment admit(const Enrolment& own, const NodeConfig& config, const roster::Request& request);

std::vector<RosterEntry> joined_nodes(const NodeConfig& config);
std::optional<RosterEntry> joined_node(const NodeConfig& config, const std::string& name);

}  // namespace slipway::agent

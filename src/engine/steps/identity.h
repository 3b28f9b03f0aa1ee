// Who a node is: what it trusts, where it is, and the end of its place in the roster.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Gives it the operators' authority and a certificate for its agent, over the provider's own channel.
void install_trust(Operation& operation, const RosterEntry& node);

// Records the addresses that the node has now.
RosterEntry follow_move(Operation& operation, const RosterEntry& node);

// Its key is never believed again.
void add_tombstone(Cluster& cluster, const RosterEntry& node);
void drop_from_roster(Cluster& cluster, const std::string& name);
void publish_tombstones(Operation& operation);

}  // namespace slipway::engine

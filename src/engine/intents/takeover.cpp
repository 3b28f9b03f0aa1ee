// The intents that take a cluster over from another writer, or from a store that was lost.
#include "engine/intents/proposal.h"

namespace slipway::engine {

// Opening it under the lock is what fences the agents.
Proposal propose(Change& change, const intent::Unlock&) { return {change.open(change.request)}; }

Proposal propose(Change& change, const intent::Reconnect& wanted) {
  Proposal proposal{change.open(change.request)};
  for (const std::string& name : wanted.nodes)
    proposal.plan.steps.push_back({.action = Action::configure_node,
                                   .target = name,
                                   .reason = "it obeys the new store: no restart",
                                   .width = 32});
  return proposal;
}

}  // namespace slipway::engine

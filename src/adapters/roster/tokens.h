// Tokens and joined nodes as they are kept in etcd: a Secret for each token, and a ConfigMap for each node.
#pragma once

#include "adapters/kube/client.h"
#include "adapters/roster/messages.h"

namespace slipway::roster {

// For an operator. It also removes the tokens that expired long enough ago that nobody will ask why.
void publish_token(kube::Client& api, const Grant& grant, const std::string& kit, const Secret& operators_key);

// After a restore, which brings back tokens that have been spent and the records of nodes that have left.
void forget_tokens(kube::Client& api, const Cluster& cluster);

// The nodes that have joined. `agents_authority` is the certificate whose key has signed each true record.
std::vector<RosterEntry> joined_nodes(kube::Client& api, const std::string& agents_authority);
std::optional<RosterEntry> joined_node(kube::Client& api, const std::string& agents_authority, const std::string& name);

// For a controller: a token that a request has shown to be its own.
class Redemption {
 public:
  // Throws an Error of kind `denied` that says why, unless the token is good for this request.
  Redemption(kube::Client& api, const Enrolment& controller, Request request);

  const Grant& grant() const { return grant_; }
  const std::string& kit() const { return kit_; }

  // Adds the node to the roster, beside those that are `known`. Of several hosts with one token, one succeeds; for that
  // one it may be repeated.
  RosterEntry spend(std::vector<RosterEntry> known, const KeyPair& agents_authority);

 private:
  kube::Client& api_;
  const Request request_;
  std::string stored_;  // the Secret
  Grant grant_;
  std::string kit_;
};

}  // namespace slipway::roster

// When a new pod may start, in a cluster that has a NetworkPolicy.
#pragma once

#include <set>

#include "core/policy/node_rules.h"

namespace slipway::policy {

// How the rules that are in the kernel treat one attachment.
struct Standing {
  bool is_listed = false;     // the steward has given its rules
  bool is_published = false;  // and has told other nodes its addresses
  bool is_open = false;       // it is not listed, and passes because its namespace has no policy
  bool is_contested = false;  // other nodes still take one of its addresses for another pod's
  std::string stamp;
};
// By veth.
using Standings = std::map<std::string, Standing>;

// `open_namespaces` are known to have no policy.
Standings standings(const NodeRules& rules, const Attachments& attachments,
                    const std::set<std::string>& open_namespaces);

// What the CNI plugin has found out.
struct Arrival {
  std::optional<Standing> standing;  // absent until the agent has loaded rules for it
  // Of its namespace's policies, as read from the API since the pod arrived. Empty if the API has not answered.
  std::set<std::string> stamps;
  bool is_late = false;   // it has waited for as long as a working steward takes
  bool is_known = false;  // it is a static pod, or has run on this node before
};

// What the pod is waiting for, or "" if it may start.
std::string awaited_by(const Arrival& arrival);

}  // namespace slipway::policy

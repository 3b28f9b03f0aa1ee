// What one node needs to enforce NetworkPolicy: its own pods, and the addresses and ports that each may talk to.
// The steward works it out, so there are no selectors left in it.
#pragma once

#include <map>

#include "base/text.h"
#include "core/policy/address_set.h"

namespace slipway::policy {

// Traffic that is allowed.
struct Rule {
  int protocol = 0;  // IP's number for it, or 0 for any traffic at all
  int first_port = 0;
  int last_port = 65535;
  std::string peers;  // the name of a set of addresses, or empty for anyone
  auto operator<=>(const Rule&) const = default;
};
using Rules = std::vector<Rule>;

struct PodRules {
  std::string uid;
  std::string sandbox_uid;
  std::vector<IpAddress> addresses;  // as other nodes are told them
  std::string stamp;                 // of the policies that these rules come from; only while the pod is starting
  // The name of a list of rules, or empty if no policy isolates the pod in that direction.
  std::string ingress;
  std::string egress;
  bool operator==(const PodRules&) const = default;
};
// By "NAMESPACE/NAME".
using NodePods = std::map<std::string, PodRules>;

// Each list and set is named by a digest of its content, so `pods` changes whenever anything does.
struct NodeRules {
  NodePods pods;
  std::map<std::string, Rules> lists;
  std::map<std::string, AddressSet> sets;
};

// A pod's connection to the node's bridge.
struct Attachment {
  std::string pod;  // "NAMESPACE/NAME"
  std::string sandbox_uid;
  std::string veth;                  // the node's end
  std::string mac;                   // of the pod's end
  std::vector<IpAddress> addresses;  // sorted

  std::string space() const { return pod.substr(0, pod.find('/')); }
  bool operator==(const Attachment&) const = default;
};
using Attachments = std::vector<Attachment>;

// Null if the steward does not know that pod, as when it is new or its object has been deleted.
const PodRules* rules_of(const NodeRules& rules, const Attachment& attachment);

// The pods whose addresses the steward has wrong, each with those that it really has.
std::map<std::string, std::vector<IpAddress>> address_corrections(const NodeRules& rules,
                                                                  const Attachments& attachments);

}  // namespace slipway::policy

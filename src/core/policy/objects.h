// The parts of NetworkPolicies and Pods that decide what may reach what.
#pragma once

#include <map>

#include "base/json_fwd.h"
#include "base/text.h"
#include "core/policy/address_set.h"

namespace slipway::policy {

struct Requirement {
  std::string key;
  bool is_negated = false;  // NotIn or DoesNotExist
  Strings values;           // none for Exists and DoesNotExist
  auto operator<=>(const Requirement&) const = default;
};
using Selector = std::vector<Requirement>;

bool matches(const Selector& selector, const StringMap& labels);

struct Peer {
  std::optional<AddressSet> block;     // an ipBlock, in place of the selectors
  std::optional<Selector> namespaces;  // the policy's own when absent
  Selector pods;
  auto operator<=>(const Peer&) const = default;
};

// A policy's port has a name or a range. A container's has a name, and a range of one.
struct Port {
  int protocol = 0;  // IP's number for it, or 0 for any traffic at all
  int first = 0;
  int last = 65535;
  std::string name;
  auto operator<=>(const Port&) const = default;
};

struct PolicyRule {
  std::vector<Peer> peers;  // none for anyone
  std::vector<Port> ports;  // at least one
  bool operator==(const PolicyRule&) const = default;
};

struct Policy {
  std::string space;
  std::string version;  // see version_of()
  Selector pods;
  // Each is absent unless policyTypes has it.
  std::optional<std::vector<PolicyRule>> ingress;
  std::optional<std::vector<PolicyRule>> egress;
  bool operator==(const Policy&) const = default;
};

struct Pod {
  std::string space;
  std::string uid;
  std::string sandbox_uid;  // what its kubelet knows it by, which differs for a static pod
  std::string node;         // empty unless it runs on the pod network, or is about to
  StringMap labels;
  std::vector<IpAddress> addresses;  // sorted
  std::vector<Port> named_ports;
  bool is_starting = false;  // its agent has reported addresses that its kubelet has not
  bool operator==(const Pod&) const = default;
};

// The Pod condition in whose message an agent reports the addresses. The kubelet reports them only after it has
// started the containers, and by then their first connections would have been dropped.
constexpr const char* kAddressesCondition = "slipway/Addresses";

Policy read_policy(const Json& object);
Pod read_pod(const Json& object);

// It changes with a policy's spec, and needs only the metadata.
std::string version_of(const Json& policy);
// A digest of the versions of a namespace's policies, by which two readers can tell that they have seen the same ones.
std::string stamp_of(Strings versions);

}  // namespace slipway::policy

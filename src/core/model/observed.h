// What machines, agents and the cluster say of themselves.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/node_config.h"

namespace slipway {

struct Machine {
  std::string name;
  std::vector<IpAddress> addresses;
  bool running = false;
  Traits traits;
  std::string machine_id;
  Placement placement;
  std::string outdated;  // how it differs from what the spec asks for, if only a new machine can mend that
};

// What a provider sees of machines that are yet to become nodes.
struct Survey {
  StringMap notes;  // what was decided, by machine; under the empty name, for the network
  Strings problems;
  Strings warnings;
  std::map<std::string, Strings> changes;  // to a cloud's resources, by the same keys as `notes`
  std::string silence;                     // why the cloud could not be asked, if the spec asks nothing new of it
};

enum class ComponentState { running, waiting, crashing, stopping };

struct ComponentStatus {
  std::string name;
  std::string version;
  ComponentState state = ComponentState::waiting;
  int pid = 0;
  int restarts = 0;
  int failures = 0;    // early exits in a row
  std::string detail;  // what it waits for, or its own last error line
};

struct NodeStatus {
  std::vector<ComponentStatus> components;
  Strings problems;  // of the agent's own loops
  std::string boot_id;

  const ComponentStatus* find(std::string_view name) const {
    const auto found = std::ranges::find(components, name, &ComponentStatus::name);
    return found == components.end() ? nullptr : &*found;
  }
  bool runs(std::string_view name) const {
    return find(name) != nullptr && find(name)->state == ComponentState::running;
  }
};

// What an agent can do that those of earlier releases cannot. Such an agent would drop that part of a config.
namespace feature {
constexpr const char* kNetworkPolicy = "network-policy";
constexpr const char* kMetadataGuard = "metadata-guard";
inline const Strings kAll = {kNetworkPolicy, kMetadataGuard};
}  // namespace feature

// All that planning needs of one agent.
struct NodeState {
  std::optional<NodeConfig> config;
  std::optional<NodeConfig> previous;  // while `config` is on trial
  Strings drift;                       // how the node differs from its config
  NodeStatus status;
  std::string agent_version;
  std::string agent_build;      // the digest of its program
  std::vector<Cidr> addresses;  // all that the node's link has now
  std::string etcd_damage;      // what is wrong with its member's data, if that keeps the member from running
  Strings features;
  MachineSize size;
};

struct EtcdMember {
  std::string id;
  std::string name;
  bool learner = false;
  bool leader = false;
  bool healthy = false;
  std::optional<Endpoint> peer;
};

// etcd as one member sees it. Only that member's own `healthy` is set.
struct EtcdView {
  std::vector<EtcdMember> members;
  int64_t era = 0;
};

struct EtcdSpace {
  int64_t size = 0;
  int64_t in_use = 0;
  int64_t quota = 0;
  bool full = false;  // the NOSPACE alarm is on, so every write is refused
};

// What runs out or grows on a node. Times are seconds since 1970.
struct Vitals {
  int64_t now = 0;
  std::map<std::string, int64_t> certificates;  // when each expires
  std::map<std::string, int64_t> authorities;
  Strings outdated;                          // certificates that are not yet as the config asks
  std::map<std::string, int64_t> backends;   // by frontend
  std::map<std::string, int64_t> reachable;  // those of them that pass their checks
  std::optional<EtcdSpace> etcd;
  bool has_etcd_data = false;
  int64_t last_backup = 0;       // of those that this node made or was sent
  std::string unshared_backups;  // why no other node has all of its backups
};

// A running pod that may have read the cluster's authority, or its own token, before they changed.
struct KeyHolder {
  std::string pod;       // "NAMESPACE/NAME"
  std::string workload;  // the API path of what can roll it, if anything can
};

// A Node object.
struct KubeNode {
  bool ready = false;
  std::string reason;  // why it is not
  StringMap labels;
  std::string boot_id;
  std::optional<Version> kubelet;
  std::string provider_id;
  bool borrowed = false;  // Slipway cordoned it, and has to undo that
  MachineSize size;
};

struct ObservedNode {
  std::optional<Machine> machine;
  std::string unreachable;  // why its agent did not answer
  bool blank = false;       // the machine does not have the key that the roster names
  std::optional<NodeState> state;
  bool distrusted = false;  // it has that key, but it and the store believe different authorities
};

struct Observed {
  bool network_running = false;
  std::vector<Endpoint> api_backends;  // of the provider's load balancer
  std::map<std::string, ObservedNode> nodes;
  std::vector<EtcdView> etcd;
  std::map<std::string, KubeNode> objects;  // empty with the API down
  bool lacks_dns_record = false;
  std::optional<Strings> unenforced_policies;  // "NAMESPACE/NAME"; asked only of a cluster that is yet to enforce them
};

std::string_view state_name(ComponentState state);

}  // namespace slipway

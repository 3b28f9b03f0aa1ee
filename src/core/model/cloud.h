// What the store remembers of a cluster's cloud, beside OpenTofu's own state.
#pragma once

#include "core/model/cluster.h"

namespace slipway {

// The one machine that is no node. A node's name ends in a number, so none has this.
inline const std::string kBastion = "bastion";
// The user that Slipway, and whoever has one of authorizedKeys, logs in as.
inline const std::string kCloudUser = "slipway";

// A machine as it was asked for. It stays so whatever the spec says later, until the machine is replaced.
struct MachineOrder {
  std::string group;
  std::string role;  // a node's, or kBastion
  std::string zone;
  MachineSpec shape;
  bool operator==(const MachineOrder&) const = default;
};

struct CloudMachine {
  MachineOrder order;
  // From the module's outputs.
  std::string image_id;
  std::string address;
  std::string public_address;
  Placement placement;

  Strings host_keys;
  Strings authorized_keys;  // that it has been given
  bool ready = false;       // it has taken a login, and has a host key that was in no user data
  bool released = false;    // the engine has let go of it, and it is to be deleted
};

struct CloudRecord {
  std::map<std::string, CloudMachine> machines;
  std::string api_address;
  StringMap facts;
  Strings zones;         // all that the state may have something in
  std::string settled;   // the digest of the variables, as of the last run that finished
  bool emptied = false;  // what Kubernetes made in the cloud has been dealt with, for a destroy
};

struct SshKey {
  std::string public_key;  // "ssh-ed25519 AAAA..."
  Secret key;
};

struct CloudKeys {
  SshKey login;
  std::map<std::string, SshKey> first_boot;  // the host keys of machines that are not ready
};

struct TofuState {
  Secret state;
  // The resources whose creation has begun and that `state` lacks, with their ids once those are known; and the
  // variables of that run. OpenTofu writes its state only every 20 seconds.
  StringMap begun;
  Secret variables;
};

// The start of the name of all that is made for the cluster, and what the cloud's add-ons know it by.
std::string cloud_prefix(const std::string& cluster_name, const std::string& cluster_id);

// The group's machine, over the provider's.
MachineSpec machine_of(const Spec& spec, const NodeGroup& group);
const Strings& zones_of(const Spec& spec, const NodeGroup& group);

// For a node, or kBastion. It goes to the zone that has the fewest of its group, or for a controller, of controllers.
MachineOrder order_for(const Spec& spec, const CloudRecord& record, const std::string& name);
// How the machine differs from what the spec now asks for, or "".
std::string why_outdated(const Spec& spec, const MachineOrder& order);

struct CloudVolume {
  std::string name;           // of its PersistentVolume
  std::string id;             // the cloud's
  std::string claim;          // NAMESPACE/NAME, or empty
  bool is_deletable = false;  // the cluster made it, and its reclaim policy is Delete

  std::string str() const { return id + (claim.empty() ? "" : " (" + claim + ")"); }
};

// What Kubernetes's own controllers have made in a cloud. OpenTofu knows nothing of it.
struct CloudLeftovers {
  Strings balancers;  // the API paths of the Services and Ingresses that have one
  std::vector<CloudVolume> volumes;
};

}  // namespace slipway

// What the store remembers of a cluster, beside its spec.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/secret.h"
#include "base/text.h"
#include "core/model/assets.h"
#include "core/model/keys.h"
#include "core/model/spec.h"

namespace slipway {

// Groups in client certificates.
namespace group {
constexpr const char* kOperators = "slipway:operators";  // may change a node
constexpr const char* kObservers = "slipway:observers";  // may read a node's status, and Nodes
constexpr const char* kAdmins = "slipway:admins";        // bound to cluster-admin
}  // namespace group

// Credentials for the agents and for Kubernetes.
struct Access {
  KeyPair agents;
  KeyPair kubernetes;
};

struct MachineSize {
  int cpus = 0;
  int memory = 0;  // MiB

  bool is_known() const { return cpus > 0 && memory > 0; }
  auto operator<=>(const MachineSize&) const = default;
};

// What a node's config has to suit. It is found out before the node is enrolled.
struct Traits {
  bool shared_host = false;  // it shares a kernel and a disk with others
  bool confined = false;     // nothing may lower an OOM score or raise a hard limit
  bool systemd = false;      // which then owns the cgroup tree
  bool selinux = false;
  bool resolved = false;      // names go through systemd-resolved's stub, which pods cannot reach
  std::string link = "eth0";  // the one that has the node's address
  std::vector<Cidr> subnets;  // of the node's addresses
  // An apply keeps these two up to date. A node of an earlier release lacks both until it has a new agent.
  MachineSize size;
  bool guards_metadata = false;  // its agent can keep pods from a metadata service
  auto operator<=>(const Traits&) const = default;
};

struct RosterEntry {
  std::string name;
  std::string id;
  std::string group;
  Role role = Role::worker;
  std::vector<IpAddress> addresses;  // one for each of the cluster's families, in their order
  std::string public_key;
  Traits traits;
  std::string machine_id;
  bool joined = false;  // by a token, so it belongs though no spec lists it
  Placement placement;
  bool operator==(const RosterEntry&) const = default;
};

// What the provider found out about the place where the machines run.
struct Site {
  std::optional<Endpoint> api;       // the provider's load balancer, if it has one
  std::vector<IpAddress> resolvers;  // the machines' name servers
  std::optional<int> mtu;            // of the path between them, unless each one's own link says
  std::string api_host;              // the address or name of a cloud's load balancer
  StringMap facts;                   // what a cloud's add-ons need to be told
  bool operator==(const Site&) const = default;
};

// A cluster that was built elsewhere.
struct Existing {
  std::string uid;  // of its namespace kube-system, which tells it from any other
  std::string api;
  bool operator==(const Existing&) const = default;
};

// What Slipway puts on a Node object.
struct Marks {
  StringMap labels;
  std::vector<Taint> taints;
  bool operator==(const Marks&) const = default;
};

enum class Outcome { unfinished, partial, failed, applied };
std::string_view outcome_name(Outcome outcome);

// One run of a command, as the history shows it.
struct Attempt {
  std::string time;
  std::string who;
  std::string message;
  Outcome outcome = Outcome::unfinished;
};

struct Revision {
  int number = 0;
  std::string time;
  std::string who;
  std::string message;
  int restores = 0;  // the revision that it rolls back to, if any
  Outcome outcome = Outcome::unfinished;
  AssetSet assets;
  std::vector<Attempt> earlier;  // attempts to apply it, before the one above
  std::vector<Attempt> rolls;    // of the nodes, while it was the latest
};

// Tells one holder of the lock from every earlier one.
struct Fence {
  int64_t epoch = 0;
  std::string token;
  bool operator==(const Fence&) const = default;
};

// A restore or a recovery that has begun.
struct RestoreInProgress {
  std::string command;     // what resumes it
  std::string source;      // the digest of the backup's snapshot, or the name of the controller that is recovered from
  bool founded = false;    // the new data is in place, and may have been written to
  std::string latest;      // the backup that `latest` stood for, if it was named so
  bool overtaken = false;  // another command has added a revision since, which is not the restore's to finish
};

// A roll that has not reached every node.
struct RollInProgress {
  std::string digest;  // of its command and its group
  Strings rolled;      // the nodes' ids
};

struct Cluster {
  std::string id;
  std::string name;
  int revision = 0;
  Version written_by;     // the newest Slipway that has changed it
  StringMap authorities;  // as bundles_of() gives them
  KeyFacts keys;
  std::string switched_at;  // when every node had taken up the new keys of a rotation
  // Rises each time etcd is founded anew from a snapshot. A controller with an earlier era's data is not believed.
  int64_t era = 0;
  std::optional<RestoreInProgress> rescue;     // until its API is back; nothing else may change the cluster meanwhile
  std::optional<RestoreInProgress> finishing;  // from then until its own command has run to the end
  std::optional<RollInProgress> roll;
  Strings ancestors;  // the ids of the clusters that it was restored from
  std::optional<AssetSet> assets;
  std::optional<Site> site;
  std::optional<Existing> existing;
  std::vector<RosterEntry> roster;
  Headcount headcount;                 // for the latest revision
  std::map<std::string, Host> hosts;   // each that may have something of the cluster's on it, as it was last reached
  Strings tombstones;                  // the ids of removed nodes, oldest first
  bool has_tokens = false;             // so nodes may have joined that the roster here lacks
  std::vector<Endpoint> api_backends;  // as last published
  StringMap secret_stamps;             // of those that the spec names
  StringMap etcd_members;              // voters' ids by node; once set, etcd is never bootstrapped again
  Strings manifests;                   // the core objects as they last worked
  Strings manifests_tried;             // any that may have been applied since
  std::map<std::string, Marks> marks;  // by node: all that it may have been given
  Strings surge;                       // nodes that exist only for the length of a rollout
  Strings deleting;                    // nodes whose machines may be half deleted
  Strings hooks_done;                  // in the upgrade that is under way
  Strings hooks_owed;                  // nodes whose afterNode hooks are still to run
  std::vector<Image> loaded_images;    // from `image load`, oldest first; each is still staged, for nodes to come
  std::vector<Revision> history;
  bool has_addons = false;  // it has had one, so its API may hold their records
  // Whether the built-in network does. One that an earlier release made starts to by a step of a plan.
  bool enforces_policies = false;
  bool created = false;  // it has been ready once
  Strings kubeconfigs;   // the files that `up` added a context to

  const RosterEntry* find_node(std::string_view node) const;
  std::vector<RosterEntry> controllers() const;
  // The controllers that clients are sent to: etcd's voters, or all of them until etcd is founded.
  std::vector<RosterEntry> serving_controllers() const;
  // The restore that would finish the latest revision, or null.
  const RestoreInProgress* restore_to_finish() const {
    return finishing && !finishing->overtaken ? &*finishing : nullptr;
  }
  // The latest revision below `before` that was applied in full.
  const Revision* last_good(int before = std::numeric_limits<int>::max()) const;
};

std::string node_id(const std::string& public_key);

// Makes the record say what `keys` are.
void note_keys(Cluster& cluster, const ClusterKeys& keys);

// Those that the spec asks for, and then those that joined one of its groups by a token.
std::vector<WantedNode> wanted_nodes(const Spec& spec, const Cluster& cluster);
// Adds each of `joined` that is neither in the roster nor removed.
void adopt(Cluster& cluster, const std::vector<RosterEntry>& joined);
// Each takes the place of any earlier archive with the same names.
void add_loaded_images(Cluster& cluster, const std::vector<Image>& images);

// Whether its pod network is known to accept a NetworkPolicy and do nothing about it.
bool ignores_policies(const Spec& spec, const Cluster& cluster);

// Where people outside the cluster reach its API. Empty until there is such a place.
std::string api_url(const Spec& spec, const Cluster& cluster);

}  // namespace slipway

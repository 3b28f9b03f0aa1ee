// What the store remembers of a cluster, beside its spec.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/assets.h"
#include "model/spec.h"

namespace slipway {

// The certificate authorities, by name.
namespace authority {
constexpr const char* kKubernetes = "kubernetes";
constexpr const char* kFrontProxy = "front-proxy";
constexpr const char* kEtcd = "etcd";
constexpr const char* kAgents = "agents";
constexpr const char* kOperators = "operators";  // its key never leaves the store
}  // namespace authority

// Groups in client certificates.
namespace group {
constexpr const char* kOperators = "slipway:operators";  // may change a node
constexpr const char* kObservers = "slipway:observers";  // may read a node's status, and Nodes
constexpr const char* kAdmins = "slipway:admins";        // bound to cluster-admin
}  // namespace group

// PEM texts.
struct KeyPair {
  std::string certificate;
  Secret key;
};

struct ClusterKeys {
  std::map<std::string, KeyPair> authorities;
  Secret service_account_key;
  Secret encryption_key;  // 32 bytes, in base64
};

// Credentials for the agents and for Kubernetes.
struct Access {
  KeyPair agents;
  KeyPair kubernetes;
};

struct RosterEntry {
  std::string name;
  std::string id;
  std::string group;
  Role role = Role::worker;
  std::vector<IpAddress> addresses;  // one for each of the cluster's families, in their order
  std::string public_key;
  bool operator==(const RosterEntry&) const = default;
};

// What the provider found out about the place where the machines run.
struct Site {
  Endpoint api;                      // where the operator reaches the API
  std::vector<IpAddress> resolvers;  // the machines' name servers
  bool shared_host = false;          // the machines share one kernel and one disk
  bool confined = false;             // nothing may lower an OOM score or raise a hard limit
  bool operator==(const Site&) const = default;
};

struct Cluster {
  std::string id;
  std::string name;
  int revision = 0;
  Version written_by;     // the newest Slipway that has changed it
  StringMap authorities;  // their certificates
  std::optional<AssetSet> assets;
  std::optional<Site> site;
  std::vector<RosterEntry> roster;
  StringMap etcd_members;  // node name to member id; once set, etcd is never bootstrapped again
  std::string manifests;   // the digest of the core manifests as last applied
  bool created = false;    // it has been ready once
  Strings kubeconfigs;     // the files that `up` added a context to

  const RosterEntry* find_node(std::string_view node) const;
  std::vector<RosterEntry> controllers() const;
};

}  // namespace slipway

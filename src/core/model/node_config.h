// Everything that one node should be. It holds no secret.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "core/model/cluster.h"
#include "core/model/proxy.h"

namespace slipway {

struct NodeFile {
  std::string path;
  std::string content;
  int mode = 0600;
  std::string staged;  // the digest of a file that was staged as "file", to copy in place of `content`
  bool operator==(const NodeFile&) const = default;
};

struct SecretFile {
  std::string path;
  Secret content;
};

struct CertificateProfile {
  std::string name;
  std::string authority;
  std::string common_name;
  Strings groups;
  bool client = false;
  bool server = false;
  Strings names;  // a server's DNS names and addresses
  Duration lifetime{};
  bool operator==(const CertificateProfile&) const = default;
};

// What a component should not start without.
enum class Gate {
  images,           // containerd holds the core images
  etcd,             // this node's member takes connections
  local_apiserver,  // this node's apiserver is ready
  api,              // some apiserver is ready
};

namespace component {
inline const std::string kEtcd = "etcd";
inline const std::string kApiserver = "kube-apiserver";
inline const std::string kControllerManager = "kube-controller-manager";
inline const std::string kScheduler = "kube-scheduler";
inline const std::string kHaproxy = "haproxy";        // not among a config's components: it follows from `proxy`
inline const std::string kKeepalived = "keepalived";  // nor is this: it follows from `virtual_ip`
inline const std::string kContainerd = "containerd";
inline const std::string kKubelet = "kubelet";
inline const std::string kKubeProxy = "kube-proxy";
inline const Strings kApiAndItsClients = {kApiserver, kControllerManager, kScheduler};
inline const Strings kOfEveryNode = {kHaproxy, kContainerd, kKubelet, kKubeProxy};
}  // namespace component

struct Component {
  std::string name;
  std::string version;
  Strings argv;
  Strings certificates;  // it waits for these, and reloads them by itself
  Strings restart_on;    // files that it reads only as it starts
  std::vector<Gate> gates;
  std::string health;  // a URL that answers 200 while it works, if it has one
  StringMap env;
  std::string env_file;  // a secret file with more of it, as NAME=VALUE lines
  bool operator==(const Component&) const = default;
};

struct PodNetwork {
  std::vector<Cidr> cidrs;
  std::optional<int> vxlan_port;  // plain routes when absent
  std::optional<int> mtu;         // of the path between nodes; that of the node's link when absent
  bool builtin = true;            // otherwise an add-on provides it
  bool policies = false;          // the agent enforces NetworkPolicy
  bool drops_metadata = false;    // pods cannot reach a cloud's metadata service
  bool operator==(const PodNetwork&) const = default;
};

// What certificates say besides who their node is.
struct IssuingPolicy {
  Strings api_names;
  Duration lifetime{};
  bool operator==(const IssuingPolicy&) const = default;
};

struct BackupConfig {
  BackupSpec spec;
  // For the way to a bucket.
  Strings no_proxy;
  std::string trusted;
  std::string secret_stamp;

  bool operator==(const BackupConfig&) const = default;
};

struct ControllerConfig {
  std::vector<RosterEntry> roster;
  IssuingPolicy issuing;
  int etcd_client_port = 0;
  Strings tombstones;
  BackupConfig backup;
  bool operator==(const ControllerConfig&) const = default;
};

struct NodeConfig {
  std::string cluster_id;
  RosterEntry node;
  std::vector<IpAddress> controllers;
  int apiserver_port = 0;
  int api_proxy_port = 0;
  IpAddress dns_address;
  std::string dns_domain;
  StringMap links;  // link to target
  std::vector<Image> images;
  StringMap sysctls;  // path under /proc/sys to value
  std::vector<NodeFile> files;
  StringMap blocks;  // path to lines that go at the top of a file which is otherwise the host's
  std::vector<CertificateProfile> certificates;
  std::vector<Component> components;
  ProxyConfig proxy;
  PodNetwork network;
  std::optional<ControllerConfig> controller;
  bool virtual_ip = false;  // it runs keepalived
  int64_t era = 0;
  int key_generation = 0;
  int certificate_serial = 0;
  std::string operators_authority;  // whom the agent obeys

  const Component* find(std::string_view name) const {
    const auto found = std::ranges::find(components, name, &Component::name);
    return found == components.end() ? nullptr : &*found;
  }
  bool leaves_services_to_others() const {
    return find(component::kKubelet) != nullptr && find(component::kKubeProxy) == nullptr;
  }
  bool operator==(const NodeConfig&) const = default;
};

// The paths of the staged files that a config uses.
std::set<std::string> staged_paths(const NodeConfig& config);

// What makes a blank machine a node of one cluster. It arrives over the provider's own channel.
struct Enrolment {
  std::string cluster_id;
  std::string node;
  std::string operators_authority;
  std::string certificate;  // the agent's, for the node's key
};

// A config on trial is kept beside the one before it, until the engine says which is to stay.
enum class Trial : bool { no, yes };

// One change to etcd's membership or leadership.
struct EtcdChange {
  enum class Kind { add_learner, promote, remove, make_leader, move };
  Kind kind = Kind::add_learner;
  std::string member;            // its id
  std::optional<Endpoint> peer;  // of a learner, or of a member that has moved
};

// The one-time command that starts a member with no data: to found a cluster, or to join one.
struct EtcdBootstrap {
  std::string token;
  StringMap peer_urls;  // by member name
  std::string member;   // the id that the cluster has given it, if it joins
  bool operator==(const EtcdBootstrap&) const = default;
};

}  // namespace slipway

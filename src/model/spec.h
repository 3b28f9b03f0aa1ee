// A cluster as its file describes it, with overlays merged, defaults filled in and every value checked.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/text.h"
#include "base/time.h"
#include "base/version.h"

namespace slipway {

enum class Role { controller, worker };
enum class Encapsulation { none, vxlan };
enum class ServiceProxy { nftables, iptables };
enum class NetworkPlugin { builtin };
enum class Encryption { secretbox, aescbc, none };
enum class PodSecurity { baseline, restricted, privileged };

// Where every node's agent listens.
constexpr int kAgentPort = 6554;

// Flag names without dashes. Each value gives the flag once.
using ExtraArgs = std::map<std::string, Strings>;

// Part of a component's own configuration file, which Slipway passes on without knowing its fields.
struct FreeForm {
  std::string json = "{}";  // an object
  bool operator==(const FreeForm&) const = default;
};

// A file that the spec names. Only its content counts, so a spec that was moved is still the same spec.
struct NamedFile {
  std::string path;  // absolute
  std::string content;
  bool operator==(const NamedFile& other) const { return content == other.content; }
};

struct KubernetesSpec {
  Version version;
  std::map<std::string, bool> feature_gates;
  bool operator==(const KubernetesSpec&) const = default;
};

struct LocalProviderSpec {
  bool egress = true;
  std::optional<int> api_port;  // on the host's loopback; a free one when absent
  // The machines' own network, one range a family. The first address of each is the gateway.
  std::vector<Cidr> node_cidrs = {*Cidr::parse("172.29.0.0/22"), *Cidr::parse("fd00:172:29::/64")};
  bool operator==(const LocalProviderSpec&) const = default;
};

struct ProviderSpec {
  LocalProviderSpec local;
  bool operator==(const ProviderSpec&) const = default;
};

struct ApiSpec {
  int port = 6443;
  Strings extra_sans;  // DNS names and addresses
  bool operator==(const ApiSpec&) const = default;
};

struct HaproxySpec {
  IpAddress bind_address = IpAddress::loopback();
  int max_connections = 4096;
  Duration connect_timeout = 500ms;
  Duration idle_timeout = 24h;
  bool operator==(const HaproxySpec&) const = default;
};

struct DiscoveredService {
  std::string namespace_name = "default";
  std::string name;
  std::string port;  // the name or number of one of the Service's ports; empty for its only one
  int local_port = 0;
  bool operator==(const DiscoveredService&) const = default;
};

struct DiscoverySpec {
  int api_port = 6553;
  int etcd_port = 2378;
  HaproxySpec haproxy;
  std::vector<DiscoveredService> services;
  bool operator==(const DiscoverySpec&) const = default;
};

struct NetworkSpec {
  // One range a family, in the same order in both lists. The first family is the cluster's primary one.
  std::vector<Cidr> pod_cidrs = {*Cidr::parse("10.244.0.0/16")};
  std::vector<Cidr> service_cidrs = {*Cidr::parse("10.96.0.0/16")};
  int node_prefix_ipv4 = 24;  // the size of each node's share of the pod range
  int node_prefix_ipv6 = 64;
  NetworkPlugin plugin = NetworkPlugin::builtin;
  Encapsulation encapsulation = Encapsulation::none;
  int vxlan_port = 8472;
  ServiceProxy service_proxy = ServiceProxy::nftables;

  Family primary_family() const { return service_cidrs.front().family(); }
  IpAddress api_service_address() const { return service_cidrs.front().address.plus(1); }
  IpAddress dns_service_address() const { return service_cidrs.front().address.plus(10); }
  bool operator==(const NetworkSpec&) const = default;
};

struct DnsSpec {
  std::string domain = "cluster.local";
  std::optional<std::vector<Endpoint>> upstreams;  // the machines' own resolvers when absent
  std::string extra_corefile;
  std::string corefile;
  bool operator==(const DnsSpec&) const = default;
};

struct EtcdSpec {
  std::optional<Version> version;  // the catalogue's when absent
  int client_port = 2379;
  int peer_port = 2380;
  ExtraArgs extra_args;
  bool operator==(const EtcdSpec&) const = default;
};

struct ContainerdSpec {
  std::optional<Version> version;
  std::string config;  // TOML, merged over Slipway's
  bool operator==(const ContainerdSpec&) const = default;
};

// What can be tuned on a Kubernetes component. The apiserver and the controller-manager have no config file.
struct Tuning {
  ExtraArgs extra_args;
  FreeForm config;
  bool operator==(const Tuning&) const = default;
};

struct ComponentSpec : Tuning {
  int port = 0;
  bool operator==(const ComponentSpec&) const = default;
};

struct AuditSpec {
  std::optional<NamedFile> policy_file;
  bool operator==(const AuditSpec&) const = default;
};

struct SecuritySpec {
  Encryption encryption = Encryption::secretbox;
  PodSecurity pod_security = PodSecurity::baseline;
  AuditSpec audit;
  Duration certificate_lifetime = 720h;
  bool operator==(const SecuritySpec&) const = default;
};

struct AssetOverride {
  std::string name;  // one of overridable_assets()
  std::optional<Version> version;
  std::string url;     // http, https or file; empty to take `version` from the source
  std::string sha256;  // of what `url` gives; required with it
  bool operator==(const AssetOverride&) const = default;
};

struct AssetsSpec {
  std::string source;  // "upstream", "packages", a mirror's http(s) URL, or empty to choose by what the host has
  std::vector<AssetOverride> overrides;
  bool operator==(const AssetsSpec&) const = default;
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;  // NoSchedule, PreferNoSchedule or NoExecute
  bool operator==(const Taint&) const = default;
};

struct NodeGroup {
  std::string name;
  Role role = Role::worker;
  int count = 1;
  StringMap labels;
  std::vector<Taint> taints;
  Tuning kubelet;  // over the cluster's
  bool operator==(const NodeGroup&) const = default;
};

struct RolloutSpec {
  int max_unavailable = 1;
  int max_surge = 0;
  Duration drain_timeout = 5min;
  bool operator==(const RolloutSpec&) const = default;
};

enum class HookPoint {
  before_control_plane,
  after_control_plane,
  before_node,
  after_node,
  before_finish,
  after_finish
};

struct Hook {
  std::string name;
  HookPoint at = HookPoint::before_control_plane;
  std::string to_version;  // MAJOR.MINOR, or empty for any
  Strings run;
  Duration timeout = 10min;
  std::string directory;  // absolute

  // Where it runs does not count, so a spec that was moved is still the same spec.
  bool operator==(const Hook& other) const {
    return std::tie(name, at, to_version, run, timeout) ==
           std::tie(other.name, other.at, other.to_version, other.run, other.timeout);
  }
};

struct Spec {
  std::string name;
  bool deletion_protection = false;
  KubernetesSpec kubernetes;
  ProviderSpec provider;
  ApiSpec api;
  DiscoverySpec discovery;
  NetworkSpec network;
  DnsSpec dns;
  EtcdSpec etcd;
  ContainerdSpec containerd;
  Tuning api_server;
  ComponentSpec controller_manager = {{}, 10257};
  ComponentSpec scheduler = {{}, 10259};
  ComponentSpec kubelet = {{}, 10250};
  ComponentSpec kube_proxy = {{}, 10256};  // its health port
  SecuritySpec security;
  AssetsSpec assets;
  std::vector<NodeGroup> node_groups;
  RolloutSpec rollout;
  std::vector<Hook> hooks;
  bool operator==(const Spec&) const = default;
};

// One node that the spec asks for.
struct WantedNode {
  std::string name;
  const NodeGroup* group;
};

// Every node, named GROUP-N from 1, in the spec's order.
std::vector<WantedNode> wanted_nodes(const Spec& spec);

const NodeGroup& group_named(const Spec& spec, std::string_view name);

// "workers" for "workers-2".
std::string_view group_of(std::string_view node);
std::string_view role_name(Role role);
// As a spec writes them, in the order of HookPoint.
const Strings& hook_points();

// The names that assets.overrides takes.
const Strings& overridable_assets();

// The release that `up` and `init` choose, and the oldest that a spec may name.
constexpr Version kDefaultKubernetes{1, 34, 3};
constexpr Version kOldestKubernetes{1, 32, 0};

}  // namespace slipway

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
#include "core/model/cloud_spec.h"

namespace slipway {

enum class Role { controller, worker };
enum class Encapsulation { none, vxlan, ipip, ipip_cross_subnet };
enum class ServiceProxy { nftables, iptables, none };
enum class NetworkPlugin { builtin, flannel, calico, cilium, amazon_vpc, none };
enum class Encryption { secretbox, aescbc, none };
enum class PodSecurity { baseline, restricted, privileged };

// Where every node's agent listens.
constexpr int kAgentPort = 6554;
constexpr int kEtcdMetricsPort = 2381;
constexpr int kKubeProxyMetricsPort = 10249;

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

// Whatever is empty is left to the caller's own SSH config.
struct SshProviderSpec {
  std::string user;
  std::optional<int> port;
  std::string identity_file;
  std::string known_hosts_file;
  std::string config_file;
  std::string jump_host;
  std::vector<Cidr> node_cidrs;  // a host's addresses in these are its node's
  bool operator==(const SshProviderSpec&) const = default;
};

// Whatever is empty is as kubectl would choose it.
struct ExistingProviderSpec {
  std::string kubeconfig;
  std::string context;
  bool operator==(const ExistingProviderSpec&) const = default;
};

enum class ProviderKind { local, ssh, existing, cloud };

struct ProviderSpec {
  ProviderKind kind = ProviderKind::local;
  LocalProviderSpec local;
  SshProviderSpec ssh;
  ExistingProviderSpec existing;
  CloudSpec cloud;
  bool operator==(const ProviderSpec&) const = default;
};

struct VirtualIpSpec {
  std::vector<Cidr> addresses;  // none when there is no virtual IP
  std::string interface;        // empty for the one that has the node's address
  int router_id = 51;
  bool operator==(const VirtualIpSpec&) const = default;
};

struct ApiSpec {
  int port = 6443;
  std::string endpoint;  // HOST or HOST:PORT
  VirtualIpSpec virtual_ip;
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
  std::optional<int> mtu;  // of the path between nodes
  ServiceProxy service_proxy = ServiceProxy::nftables;
  bool allow_metadata = false;

  // Whether it is the plugin, and not the network below, that takes a pod's packets to another node.
  bool carries_pods() const { return plugin != NetworkPlugin::amazon_vpc && plugin != NetworkPlugin::none; }
  bool uses_vxlan() const { return carries_pods() && encapsulation == Encapsulation::vxlan; }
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

struct OidcSpec {
  std::string issuer_url;  // empty when there is no issuer
  std::string client_id;
  std::optional<NamedFile> ca_file;
  std::string username_claim = "sub";
  std::string username_prefix = "oidc:";
  std::string groups_claim = "groups";
  std::string groups_prefix = "oidc:";
  StringMap required_claims;
  bool operator==(const OidcSpec&) const = default;
};

struct WebhookSpec {
  std::string url;  // empty when there is no webhook
  std::optional<NamedFile> ca_file;
  bool cluster_ca = false;  // in place of `ca_file`
  std::string version = "v1";
  Duration cache_ttl = 2min;
  bool operator==(const WebhookSpec&) const = default;
};

struct SecuritySpec {
  Encryption encryption = Encryption::secretbox;
  PodSecurity pod_security = PodSecurity::baseline;
  AuditSpec audit;
  Duration certificate_lifetime = 720h;
  OidcSpec oidc;
  WebhookSpec authentication_webhook;
  WebhookSpec authorization_webhook;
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
  // "upstream", "packages", a mirror's http(s) URL, a bundle's absolute path, or empty to choose by what the host has.
  std::string source;
  std::vector<AssetOverride> overrides;
  std::string image_repository;  // HOST[:PORT][/PATH]

  bool is_bundle() const { return source.starts_with('/'); }
  bool operator==(const AssetsSpec&) const = default;
};

struct Registry {
  std::string host;  // HOST[:PORT], as image names have it
  Strings mirrors;   // URLs
  std::optional<NamedFile> ca_file;
  bool plain_http = false;
  std::string secret;  // the name of one that holds USER:PASSWORD
  bool operator==(const Registry&) const = default;
};

struct HttpProxySpec {
  std::string url;  // http://HOST:PORT, or empty when there is no proxy
  Strings no_proxy;
  std::string secret;  // the name of one that holds USER:PASSWORD, or the password of the URL's user
  bool nodes_only = false;
  bool operator==(const HttpProxySpec&) const = default;
};

struct Taint {
  std::string key;
  std::string value;
  std::string effect;  // NoSchedule, PreferNoSchedule or NoExecute
  bool operator==(const Taint&) const = default;
};

struct Host {
  std::string name;
  std::string address;  // what ssh is given: an address, a DNS name or an alias from its config
  std::string user;
  std::optional<int> port;
  std::vector<IpAddress> node_addresses;
  Placement placement;
  bool operator==(const Host&) const = default;
};

// It has `content`, or else `url` and `sha256`.
struct GroupFile {
  std::string path;
  int mode = 0644;
  std::string content;
  std::string url;
  std::string sha256;  // of what `url` gives
  std::string member;  // its path, if `url` gives a tar archive

  // What AssetSet::downloads knows it by.
  std::string download_key() const { return sha256 + ":" + member; }
  bool operator==(const GroupFile&) const = default;
};

struct HostAlias {
  IpAddress address;
  Strings names;
  bool operator==(const HostAlias&) const = default;
};

struct AutoscaleSpec {
  int min = 0;
  int max = 0;  // 0 when the group does not scale
  Duration shrink_after = 10min;
  int shrink_below = 50;  // percent
  StringMap capacity;
  bool operator==(const AutoscaleSpec&) const = default;
};

struct AutoHealSpec {
  bool enabled = false;
  Duration after = 5min;
  Strings conditions;
  int max_replacements = 3;  // in a day
  int max_unhealthy = 40;    // percent
  bool operator==(const AutoHealSpec&) const = default;
};

struct NodeGroup {
  std::string name;
  Role role = Role::worker;
  int count = 1;                           // with `hosts`, their number; with `autoscale`, its least
  std::optional<std::vector<Host>> hosts;  // present just when the provider is ssh, and there is no `pool`
  StringMap labels;
  std::vector<Taint> taints;
  Tuning kubelet;  // over the cluster's
  std::vector<GroupFile> files;
  StringMap sysctls;
  std::vector<FreeForm> static_pods;
  std::vector<HostAlias> host_aliases;
  bool cluster_dns = false;
  Strings zones;
  MachineSpec machine;
  std::string pool;
  AutoscaleSpec autoscale;
  AutoHealSpec auto_heal;
  std::optional<bool> schedulable;  // when absent, controllers take pods only while there are no workers

  bool scales() const { return autoscale.max > 0; }
  int most() const { return scales() ? autoscale.max : count; }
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

struct BackupSpec {
  Duration every = 1h;  // zero for no schedule
  int keep = 24;
  std::string to = "/var/lib/slipway/backups";  // a folder on each controller, or s3://BUCKET/PREFIX
  std::string secret;                           // the name of one that holds KEY_ID:SECRET_KEY

  bool is_bucket() const { return !to.starts_with('/'); }
  bool operator==(const BackupSpec&) const = default;
};

// A file or a folder that is too large, or too secret, for the store. Its `content` is its digest.
using NamedTree = std::optional<NamedFile>;

// It has `path`, or else `url` and `sha256`.
struct ManifestSource {
  NamedTree path;
  std::string url;
  std::string sha256;
  bool operator==(const ManifestSource&) const = default;
};

// It has one of `path`, `url` and `repository`.
struct ChartSource {
  NamedTree path;
  std::string url;
  std::string repository;  // http, https or oci
  std::string name;
  std::string version;
  std::string digest;  // 64 hex digits
  std::string secret;  // the name of one that holds USER:PASSWORD

  bool empty() const { return !path && url.empty() && repository.empty(); }
  bool operator==(const ChartSource&) const = default;
};

// It has one of `manifests`, `chart`, `channel` and `catalog`; or the last with a source to use in place of the
// entry's.
struct AddonSpec {
  std::string name;
  std::string catalog;
  std::string namespace_name;  // empty for "default"
  std::string pod_security;    // of that namespace; empty to leave it as it is
  std::vector<ManifestSource> manifests;
  ChartSource chart;
  std::string channel;  // an absolute path or a URL
  FreeForm values;
  Strings after;
  bool retain = false;
  Strings yield_to;    // field managers
  Duration timeout{};  // zero for the command's own
  bool operator==(const AddonSpec&) const = default;
};

// Which nodes the counted groups have at present. No file says it.
struct Headcount {
  std::map<std::string, std::vector<int>> numbers;  // by group, in order; absent for one that has 1 to its count
  StringMap zones;                                  // by node, for one that is to be made in a certain zone
  std::map<std::string, Host> hosts;                // by node, for one that is from a pool

  // It does not count, so a cluster that has scaled still has the same spec.
  bool operator==(const Headcount&) const { return true; }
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
  bool expose_metrics = false;
  SecuritySpec security;
  AssetsSpec assets;
  std::vector<Registry> registries;
  std::vector<std::optional<NamedFile>> trusted_cas;  // each is present
  HttpProxySpec http_proxy;
  std::vector<NodeGroup> node_groups;
  RolloutSpec rollout;
  std::vector<Hook> hooks;
  BackupSpec backup;
  std::vector<AddonSpec> addons;
  Headcount headcount;

  bool lists_hosts() const { return provider.kind == ProviderKind::ssh; }
  bool draws_hosts() const;
  bool in_cloud() const { return provider.kind == ProviderKind::cloud; }
  // Its nodes are installed over SSH, on machines with an OS of their own.
  bool on_hosts() const { return lists_hosts() || in_cloud(); }
  // It was built elsewhere, and has no nodes of Slipway's.
  bool is_existing() const { return provider.kind == ProviderKind::existing; }
  bool operator==(const Spec&) const = default;
};

// One node that the spec asks for.
struct WantedNode {
  std::string name;
  const NodeGroup* group;
};

// Every node, in the spec's order. Those of a counted group are named GROUP-N, from 1.
std::vector<WantedNode> wanted_nodes(const Spec& spec);

std::string node_name(const NodeGroup& group, int number);
// The N of GROUP-N, or 0.
int node_number(const NodeGroup& group, std::string_view node);
// Of a counted group's nodes, in order.
std::vector<int> numbers_of(const Spec& spec, const NodeGroup& group);
// With the highest taken away, or the lowest free ones added.
std::vector<int> resized(std::vector<int> numbers, int size);
// Gives `spec` the nodes that `before` has, as far as its counts and bounds allow.
void settle_headcount(Spec& spec, const Spec& before);

const NodeGroup& group_named(const Spec& spec, std::string_view name);

// The group that lists the node, or that its name GROUP-N puts it in. Null if there is none.
const NodeGroup* group_of(const Spec& spec, std::string_view node);
std::map<std::string, Host> hosts_of(const Spec& spec);
// The secrets that the spec names.
Strings secret_names(const Spec& spec);
// Those, and any that its cloud's add-ons take by a fixed name unless they are given a value in its place.
Strings secrets_in_use(const Spec& spec);
// The PEM texts of trustedCAs, one after another.
std::string trusted_authorities(const Spec& spec);
// api.endpoint's host without brackets, or "".
std::string endpoint_host(const ApiSpec& api);
// Its key under spec.provider.
std::string provider_name(const ProviderSpec& provider);
std::string_view role_name(Role role);
std::string_view cipher_name(Encryption cipher);
// As a spec writes them, in the order of HookPoint.
const Strings& hook_points();
// The same for NetworkPlugin. Those between the first and the last are entries of the catalogue.
const Strings& network_plugins();

// The names that assets.overrides takes.
const Strings& overridable_assets();

// The release that `up` and `init` choose, and the oldest that a spec may name.
constexpr Version kDefaultKubernetes{1, 34, 3};
constexpr Version kOldestKubernetes{1, 32, 0};

}  // namespace slipway

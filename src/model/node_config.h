// Everything that one node should be. It holds no secret.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "model/proxy.h"

namespace slipway {

struct NodeFile {
  std::string path;
  std::string content;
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

struct Component {
  std::string name;
  std::string version;
  Strings argv;
  Strings certificates;  // it waits for these, and reloads them by itself
  Strings restart_on;    // files that it reads only as it starts
  std::vector<Gate> gates;
  bool operator==(const Component&) const = default;
};

struct PodNetwork {
  std::vector<Cidr> cidrs;
  std::optional<int> vxlan_port;  // plain routes when absent
  bool operator==(const PodNetwork&) const = default;
};

// What certificates say besides who their node is.
struct IssuingPolicy {
  Strings api_names;
  Duration lifetime{};
  bool operator==(const IssuingPolicy&) const = default;
};

struct ControllerConfig {
  std::vector<RosterEntry> roster;
  IssuingPolicy issuing;
  std::map<std::string, StringMap> group_labels;
  int etcd_client_port = 0;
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
  std::vector<CertificateProfile> certificates;
  std::vector<Component> components;
  ProxyConfig proxy;
  PodNetwork network;
  std::optional<ControllerConfig> controller;
  bool operator==(const NodeConfig&) const = default;
};

// What makes a blank machine a node of one cluster. It arrives over the provider's own channel.
struct Enrolment {
  std::string cluster_id;
  std::string node;
  std::string operators_authority;
  std::string certificate;  // the agent's, for the node's key
};

// The one-time command that founds an etcd cluster.
struct EtcdBootstrap {
  std::string token;
  StringMap peer_urls;  // by member name
  bool operator==(const EtcdBootstrap&) const = default;
};

}  // namespace slipway

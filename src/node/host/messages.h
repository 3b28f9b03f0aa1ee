// What passes between an operator's Slipway and the copy that it runs on a host, before there is an agent.
#pragma once

#include "core/model/observed.h"

namespace slipway::host {

// What `machine dial` prints before the stream begins.
constexpr const char* kConnected = "slipway-connected";

// What a node will ask of its host.
struct Needs {
  std::string name;
  std::vector<Cidr> pod_cidrs;  // their families are the node's
  std::vector<Cidr> service_cidrs;
  // The node's address is the first there is of: one of `addresses`; one in `networks`; one of `hints` that the host
  // has; the one that its default route leaves by.
  std::vector<IpAddress> addresses;
  std::vector<Cidr> networks;
  std::vector<IpAddress> hints;
  std::vector<int> tcp_ports;
  std::optional<int> vxlan_port;
  std::optional<int> mtu;
  std::string virtual_ip_link;
  Strings programs;  // the host's own
  bool nftables = false;
  bool takes_swap = false;
  bool takes_cgroup_v1 = false;
};

// `carried` says that a bundle brings the host programs.
Needs needs_of(const Spec& spec, const NodeGroup& group, const std::string& name, bool carried);
Strings programs_for(const Spec& spec, Role role, bool carried);

struct Report {
  Machine machine;
  int mtu = 0;
  std::vector<IpAddress> resolvers;
  std::string package_manager;
  Strings packages;  // that it would install
  Strings problems;
  Strings warnings;
};

// "10.0.0.1 on eth0 (MTU 1500), resolver 10.0.0.53; install haproxy with apt-get".
std::string summary_of(const Report& report);

// In layout::kHostRecord. It is the first thing that Slipway puts on a host, and the last that it takes off.
struct Record {
  std::string cluster_id;
  std::string cluster_name;
  Machine machine;
  bool installed = false;
};

constexpr Duration kDownloadTimeout = 30min;

struct Installation {
  Record record;
  Strings programs;
  Secret proxy;  // for the package manager
  Strings no_proxy;
  Duration download_timeout = kDownloadTimeout;
};

}  // namespace slipway::host

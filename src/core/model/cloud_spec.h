// The part of a spec that says which cloud a cluster is in, and what its machines are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/text.h"

namespace slipway {

// In the order of cloud_names().
enum class Cloud { openstack, aws, gce, azure, hetzner, scaleway };
enum class Topology { bastion, open, closed };

struct VolumeSpec {
  int size = 0;  // GiB; none when 0, or for a boot volume, the cloud's choice
  std::string type;
  bool operator==(const VolumeSpec&) const = default;
};

// In a group, whatever is empty is the provider's.
struct MachineSpec {
  std::string type;
  std::string image;
  std::string user_data;  // "cloud-init" or "ignition"
  std::optional<bool> spot;
  VolumeSpec boot_volume;
  VolumeSpec etcd_volume;
  VolumeSpec container_volume;
  bool operator==(const MachineSpec&) const = default;
};

struct CloudNetworkSpec {
  Cidr cidr = *Cidr::parse("10.0.0.0/16");
  std::string existing;  // in place of `cidr`
  Strings subnets;
  Strings public_subnets;
  bool operator==(const CloudNetworkSpec&) const = default;
};

// The ranges that are let in.
struct CloudAccessSpec {
  std::vector<Cidr> ssh;
  std::optional<std::vector<Cidr>> api;  // those of `ssh` when absent
  std::vector<Cidr> node_ports;
  bool operator==(const CloudAccessSpec&) const = default;
};

struct CloudDnsSpec {
  std::string zone;
  std::string name;
  bool operator==(const CloudDnsSpec&) const = default;
};

struct CloudSpec {
  Cloud kind = Cloud::openstack;
  std::string region;
  Strings zones;
  std::string account;  // what the cloud calls a cloud, a profile, a project or a subscription
  std::string external_network;
  Topology topology = Topology::bastion;
  CloudNetworkSpec network;
  CloudAccessSpec access;
  CloudDnsSpec dns;
  MachineSpec machine;
  MachineSpec bastion;
  std::string bastion_zone;
  Strings authorized_keys;
  StringMap tags;
  Strings addons = {"controller", "storage"};
  std::string program;  // in place of Slipway's own OpenTofu
  StringMap facts;      // no field: what the module has told, in the copy that add-ons are rendered for

  const std::string& name() const;
  // The field that `account` is, or "" where there is none.
  const std::string& account_field() const;
  // Whether its module has never been run by its provider.
  bool is_unverified() const { return kind == Cloud::hetzner || kind == Cloud::scaleway; }
  bool operator==(const CloudSpec&) const = default;
};

// Where the cloud has a node, in the terms of its Kubernetes controllers. It is all empty off a cloud.
struct Placement {
  std::string provider_id;
  std::string region;
  std::string zone;
  std::string type;
  auto operator<=>(const Placement&) const = default;
};

const Strings& cloud_names();
// As a spec writes them, in the order of Topology.
const Strings& topologies();

}  // namespace slipway

// What the local provider keeps on the host for one cluster: its settings, its program, and each machine's disk.
#pragma once

#include <vector>

#include "adapters/os/files.h"
#include "base/address.h"

namespace slipway::local {

// $SLIPWAY_MACHINES, or /var/lib/slipway/local. It holds a folder for each cluster, named by the cluster's id.
os::Path machines_root();

struct Network {
  std::vector<Cidr> node_cidrs;
  std::vector<Cidr> cluster_cidrs;  // pods and Services, which never leave
  bool egress = false;
  std::vector<IpAddress> resolvers;
  int api_port = 0;
  std::vector<Endpoint> api_backends;
  Strings hidden;  // host folders that machines must not see, wherever they are

  static IpAddress gateway(const Cidr& range) { return range.address.plus(1); }
};

struct MachineSettings {
  std::string name;
  int number = 0;  // from 0; it decides the addresses and the name of the machine's port on the switch
  std::string machine_id;
  int cluster_size = 0;  // the number of machines that the spec asked for when this one was made

  IpAddress address_in(const Cidr& range) const { return range.address.plus(2 + number); }
};

class ClusterFolder {
 public:
  explicit ClusterFolder(os::Path path) : path_(std::move(path)) {}

  const os::Path& path() const { return path_; }
  std::string id() const { return path_.filename(); }
  // A copy of the Slipway that made the cluster, so that rebuilding or removing the CLI changes nothing.
  os::Path program() const { return path_ / "slipway"; }
  os::Path assets() const { return path_ / "assets"; }
  os::Path unpacked_images() const { return path_ / "images"; }
  os::Path switch_folder() const { return path_ / "switch"; }
  os::Path machine_folder(const std::string& name) const { return path_ / "machines" / name; }

  std::optional<Network> network() const;
  void save(const Network& network) const;
  std::optional<MachineSettings> machine(const std::string& name) const;
  std::vector<MachineSettings> machines() const;
  void save(const MachineSettings& machine) const;

 private:
  os::Path path_;
};

}  // namespace slipway::local

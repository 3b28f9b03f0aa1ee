#include "providers/local/files.h"

#include "adapters/os/process.h"
#include "core/codec/fields.h"

namespace slipway::local {

SLIPWAY_FIELDS(Network, node_cidrs, cluster_cidrs, egress, resolvers, api_port, api_backends, hidden)
SLIPWAY_FIELDS(MachineSettings, name, number, machine_id, cluster_size)

namespace {

template <typename T>
std::optional<T> read(const os::Path& file) {
  const auto text = os::read_file_if_present(file);
  if (!text) return std::nullopt;
  return decode_stored<T>(*text, file);
}

}  // namespace

os::Path machines_root() {
  const std::string chosen = os::environment("SLIPWAY_MACHINES");
  return chosen.empty() ? os::Path("/var/lib/slipway/local") : std::filesystem::absolute(chosen);
}

std::optional<Network> ClusterFolder::network() const { return read<Network>(path_ / "network.json"); }

void ClusterFolder::save(const Network& network) const {
  os::write_file(path_ / "network.json", encode_stored(network));
}

std::optional<MachineSettings> ClusterFolder::machine(const std::string& name) const {
  return read<MachineSettings>(machine_folder(name) / "machine.json");
}

std::vector<MachineSettings> ClusterFolder::machines() const {
  std::vector<MachineSettings> all;
  for (const std::string& name : os::list_directory(path_ / "machines")) {
    if (auto settings = machine(name)) all.push_back(std::move(*settings));
  }
  return all;
}

void ClusterFolder::save(const MachineSettings& machine) const {
  os::write_file(machine_folder(machine.name) / "machine.json", encode_stored(machine));
}

}  // namespace slipway::local

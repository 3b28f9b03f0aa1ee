#include "app/on_host/on_machine.h"

#include <malloc.h>

#include <iostream>

#include "adapters/os/relay.h"
#include "adapters/os/socket.h"
#include "adapters/os/user.h"
#include "adapters/pki/keys.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/agent/agent.h"
#include "node/agent/cni_plugin.h"
#include "node/agent/identity.h"
#include "node/host/inspect.h"
#include "node/host/install.h"
#include "node/host/reset.h"
#include "node/steward/steward.h"
#include "providers/local/machine.h"
#include "providers/local/shared_images.h"
#include "providers/local/switch.h"

namespace slipway::app {

void run_agent() {
  os::require_root("the agent");
  // Its many threads mostly sleep. An arena each would only hold freed memory.
  ::mallopt(M_ARENA_MAX, 1);
  agent::run_agent(steward::stand);
}

std::optional<int> run_as_cni_plugin(std::string_view program) {
  return os::Path(program).filename() == layout::kPolicyPlugin ? std::optional(agent::run_cni_plugin()) : std::nullopt;
}

std::string node_public_key() { return pki::public_key(agent::node_key()); }

void enrol_node(std::string_view enrolment) { agent::enrol(decode<Enrolment>(enrolment)); }

void inspect_host() {
  std::string line;
  std::getline(std::cin, line);
  const host::Inspection inspection(decode<host::Needs>(line));
  os::write_all(1, encode(inspection.report()) + "\n", "the report");
  reach_peers();
}

void reach_peers() {
  for (std::string line; std::getline(std::cin, line);)
    os::write_all(1, encode(host::unreachable_among(decode<Strings>(line))) + "\n", "the report");
}

void install_host() {
  std::string line;
  std::getline(std::cin, line);
  host::install(decode<host::Installation>(line));
}

void reset_host(const std::string& cluster_id, bool with_backups) {
  ::setenv("PATH", layout::kPath.c_str(), 1);
  host::reset(cluster_id, with_backups ? host::Backups::remove : host::Backups::keep);
}

void halt_host() { host::halt(); }

void dial(const std::string& target) {
  const auto endpoint = Endpoint::parse(target);
  if (!endpoint) throw Error(ErrorKind::invalid, "\"{}\" is not an address and a port", target);
  const os::Fd socket = os::connect_tcp(*endpoint, 3s);
  os::write_all(1, std::string(host::kConnected) + "\n", "the output");
  os::relay(0, 1, socket);
}

void launch_switch(const std::string& cluster_folder) { local::launch_switch(local::ClusterFolder(cluster_folder)); }

void launch_machine(const std::string& cluster_folder, const std::string& name) {
  local::launch_machine(local::ClusterFolder(cluster_folder), name);
}

void unpack_images(std::string_view paths) { local::unpack_images(decode<Strings>(paths)); }

}  // namespace slipway::app

#include "app/on_machine.h"

#include <malloc.h>

#include "agent/agent.h"
#include "agent/identity.h"
#include "codec/codec.h"
#include "os/user.h"
#include "pki/keys.h"
#include "providers/local/machine.h"
#include "providers/local/switch.h"
#include "steward/steward.h"

namespace slipway::app {

void run_agent() {
  os::require_root("the agent");
  // Its many threads mostly sleep. An arena each would only hold freed memory.
  ::mallopt(M_ARENA_MAX, 1);
  agent::run_agent(steward::stand);
}

std::string node_public_key() { return pki::public_key(agent::node_key()); }

void enrol_node(std::string_view enrolment) { agent::enrol(decode<Enrolment>(enrolment)); }

void launch_switch(const std::string& cluster_folder) { local::launch_switch(local::ClusterFolder(cluster_folder)); }

void launch_machine(const std::string& cluster_folder, const std::string& name) {
  local::launch_machine(local::ClusterFolder(cluster_folder), name);
}

}  // namespace slipway::app

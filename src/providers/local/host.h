// What the local provider needs of this host, and what it finds out about it.
#pragma once

#include "core/model/spec.h"
#include "providers/local/files.h"

namespace slipway::local {

// Throws with everything that is missing. Loads the kernel modules that are.
void check_host(const Spec& spec);

// The spec's node ranges, less an IPv6 one that the kernel cannot have and the cluster does not use.
std::vector<Cidr> usable_node_cidrs(const Spec& spec);

// The gateway's address in each family in which the host has a name server. A loopback stub counts, because the
// question is asked from the host's own network.
std::vector<IpAddress> gateway_resolvers(const std::vector<Cidr>& node_cidrs);

// A loopback port that nothing listens on and that no other local cluster, running or not, has taken.
int choose_api_port(std::optional<int> wanted);

bool is_port_free(int port);

bool may_override_limits();

// The cores that this process may use, and so the machines that it starts.
int usable_cores();

// For a machine's agent, whose components inherit it. Each Go program takes every core for its own, and spends what
// looks idle on spinning and on collecting garbage. On a crowded host that time is the other machines'.
StringMap sharing_environment(int machines, int cores);

}  // namespace slipway::local

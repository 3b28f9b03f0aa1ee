// The fields that concern real hosts: how they are reached, and what a group puts on them.
#pragma once

#include "core/spec/binding.h"
#include "core/spec/origins.h"

namespace slipway::spec {

Binding ssh_provider(SshProviderSpec& spec);
Binding existing_provider(ExistingProviderSpec& spec);
Binding virtual_ip(VirtualIpSpec& spec);
Binding hosts(std::optional<std::vector<Host>>& values);
void add_host_settings(Section& section, NodeGroup& group);

// Fills in the defaults that depend on the provider. A spec that lists hosts and names none means ssh.
void settle_provider(Spec& spec, const Origins& origins);

}  // namespace slipway::spec

// The fields of the values that describe a node, which other folders' messages hold too. Include it as fields.h is.
#pragma once

#include "core/codec/fields.h"
#include "core/model/observed.h"

namespace slipway {

NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::worker, "worker"}, {Role::controller, "controller"}})

SLIPWAY_FIELDS(MachineSize, cpus, memory)
SLIPWAY_FIELDS(Traits, shared_host, confined, systemd, selinux, resolved, link, subnets, size, guards_metadata)
SLIPWAY_FIELDS(Placement, provider_id, region, zone, type)
SLIPWAY_FIELDS(Host, name, address, user, port, node_addresses, placement)
SLIPWAY_FIELDS(Headcount, numbers, zones, hosts)
SLIPWAY_FIELDS(Machine, name, addresses, traits, machine_id, placement)
SLIPWAY_FIELDS(SecretFile, path, content)

}  // namespace slipway

#include "core/model/cloud.h"

#include "core/codec/node_fields.h"

namespace slipway {

SLIPWAY_FIELDS(VolumeSpec, size, type)
SLIPWAY_FIELDS(MachineSpec, type, image, user_data, spot, boot_volume, etcd_volume, container_volume)
SLIPWAY_FIELDS(MachineOrder, group, role, zone, shape)
SLIPWAY_FIELDS(CloudMachine, order, image_id, address, public_address, placement, host_keys, authorized_keys, ready,
               released)
SLIPWAY_FIELDS(CloudRecord, machines, api_address, facts, zones, settled, emptied)
SLIPWAY_FIELDS(SshKey, public_key, key)
SLIPWAY_FIELDS(CloudKeys, login, first_boot)
SLIPWAY_FIELDS(TofuState, state, begun, variables)

SLIPWAY_STORED(CloudRecord)
SLIPWAY_STORED(CloudKeys)
SLIPWAY_STORED(TofuState)

}  // namespace slipway

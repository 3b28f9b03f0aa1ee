// The fields of the cloud providers, and of a group's machines.
#pragma once

#include "core/spec/binding.h"
#include "core/spec/origins.h"

namespace slipway::spec {

Binding cloud_provider(CloudSpec& spec, Cloud kind);
void add_machine_settings(Section& section, NodeGroup& group);
// What a host that a cloud's machine stands behind may say of it.
void add_placement(Section& section, Placement& placement);

// The defaults that differ on a cloud.
void settle_cloud(Spec& spec, const Origins& origins);
// Adds the cloud's own add-ons, unless the spec lists them.
void list_cloud_addons(Spec& spec);

}  // namespace slipway::spec

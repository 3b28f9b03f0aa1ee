// The fields by which a group draws its hosts, scales and heals.
#pragma once

#include "core/spec/binding.h"

namespace slipway::spec {

void add_care_settings(Section& section, NodeGroup& group);

// A pool's name.
Binding pool_name(std::string& value);

}  // namespace slipway::spec

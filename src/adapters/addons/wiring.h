// The objects of a catalogue entry whose upstream has no chart: its manifests with our patches, and objects of our own.
#pragma once

#include "base/json.h"
#include "core/model/spec.h"

namespace slipway::addons {

// Throws unless the entry has a use for each of them, and those that it needs are set.
void check_values(const Json& entry, const Json& values);

// `objects` are those of its manifests, and `values` have their references resolved.
void wire(const Json& entry, const Json& values, const std::string& space, std::vector<Json>& objects);

}  // namespace slipway::addons

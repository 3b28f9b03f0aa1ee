// A Spec written back out: for people, and for the store.
#pragma once

#include <string>
#include <string_view>

#include "base/json_fwd.h"
#include "core/model/spec.h"

namespace slipway::spec {

// In the file's own shape, with defaults resolved. It loads back to an equal Spec.
Json to_json(const Spec& spec);

// JSON with a format version, which also carries the content of the files that the spec names.
std::string freeze(const Spec& spec);

// Leaves out the cross-field checks, so that a cluster stays manageable after a release has tightened them.
Spec thaw(std::string_view frozen);

}  // namespace slipway::spec

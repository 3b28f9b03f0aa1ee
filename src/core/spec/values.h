// The value that a declaration is bound to, as JSON.
#pragma once

#include "base/json_fwd.h"
#include "core/spec/binding.h"

namespace slipway::spec {

// Null if it is unset.
Json value_of(const Binding& binding);

// The same for a field of a fresh Spec, where it is the default. Required fields and sections have none.
Json default_of(const Field& field);

}  // namespace slipway::spec

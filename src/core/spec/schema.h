// The fields described for editors and for people, from the declarations that the parser uses.
#pragma once

#include <string>

#include "base/json_fwd.h"

namespace slipway::spec {

// JSON Schema, draft 2020-12, of a whole spec. It accepts every good file; only load() finds every bad one.
Json json_schema();

// The whole of docs/spec.md.
std::string reference_markdown();

}  // namespace slipway::spec

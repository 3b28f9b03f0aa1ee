// A component's own configuration, whose fields and types Slipway does not know.
#pragma once

#include <string>

#include "core/spec/findings.h"
#include "core/spec/tree.h"

namespace slipway::spec {

// Compact JSON with sorted keys, so that equal configurations are equal text.
std::string free_form_json(const Node& node, const std::string& path, Findings& findings);

}  // namespace slipway::spec

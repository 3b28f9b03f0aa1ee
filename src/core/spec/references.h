// The references in an add-on's values, checked where they are written.
#pragma once

#include "core/spec/findings.h"
#include "core/spec/tree.h"

namespace slipway::spec {

// The same values with each reference in its canonical form, in which paths are absolute. `directories` has one for
// each source.
NodePtr settle_references(const Node& values, const std::string& path, const Strings& directories, Findings& findings);

}  // namespace slipway::spec

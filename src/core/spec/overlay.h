// One file laid over another.
#pragma once

#include "core/spec/findings.h"
#include "core/spec/tree.h"

namespace slipway::spec {

// Maps merge, lists of named things merge by name, null removes, and anything else replaces. Every value keeps its
// position, so later findings point at the file that holds it.
NodePtr overlay(const NodePtr& base, const NodePtr& over, Findings& findings);

}  // namespace slipway::spec

// Specs for those who have not written one: the file of `init`, and the cluster of `up`.
#pragma once

#include <string>
#include <string_view>

#include "core/model/spec.h"

namespace slipway::spec {

// A short commented file that validates.
std::string starter(std::string_view provider);

// The groups are `control` and, if there are workers, `workers`. Checked as a file would be.
Spec local_spec(std::string_view name, int controllers, int workers, std::string_view kubernetes_version, bool sealed);

}  // namespace slipway::spec

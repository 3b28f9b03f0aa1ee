// Errors that the conda and apt clients have in common.
#pragma once

#include <set>
#include <string>

#include "adapters/assets/catalog.h"
#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::assets {

// The line of a client's output that best says why it failed, with no password in it.
std::string complaint(const os::Output& output);

// Refuses a pinned version, with those that `repository` does have.
Error not_offered(const Wanted& wanted, std::string_view repository, const std::set<Version>& offered);

}  // namespace slipway::assets

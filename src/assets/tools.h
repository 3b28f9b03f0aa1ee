// Errors that the conda and apt clients have in common.
#pragma once

#include <set>
#include <string>

#include "assets/catalog.h"
#include "base/error.h"
#include "os/process.h"

namespace slipway::assets {

// The line of a client's output that best says why it failed, with no password in it.
std::string complaint(const os::Output& output);

// Refuses a pinned version, with those that `repository` does have.
Error not_offered(const Wanted& wanted, std::string_view repository, const std::set<Version>& offered);

}  // namespace slipway::assets

// How fetching learns the passwords of a spec's registries.
#pragma once

#include <functional>
#include <string>

#include "base/secret.h"

namespace slipway::assets {

// A secret by its name, as ports::Store::secret() gives it. Without one, skopeo uses the caller's own logins.
using Secrets = std::function<Secret(const std::string&)>;

}  // namespace slipway::assets

// How an object would change, for a plan.
#pragma once

#include "adapters/addons/secrecy.h"

namespace slipway::addons {

// A line for each field, such as "spec.replicas: 2 -> 3", up to a screenful. What the server keeps up is left out.
Strings differences(const Json& from, const Json& to, const Secrecy& secrecy);

}  // namespace slipway::addons

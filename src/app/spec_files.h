// Specs from files on this host.
#pragma once

#include "model/spec.h"

namespace slipway::app {

// Later files overlay earlier ones. "-" is stdin.
Spec load_spec(const Strings& files);

}  // namespace slipway::app

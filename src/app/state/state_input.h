// Reading the value of a secret, which never comes from the command line.
#pragma once

#include "base/secret.h"

namespace slipway::app {

constexpr size_t kLargestSecret = size_t{1} << 20;

// From `file`; or, if that is empty or "-", from stdin, with a prompt and no echo on a terminal. A byte order mark and
// one final line break are dropped.
Secret read_secret_value(const std::string& name, const std::string& file);

}  // namespace slipway::app

// What a key that no declaration has was probably meant to be.
#pragma once

#include <string>

#include "core/spec/binding.h"

namespace slipway::spec {

struct UnknownField {
  std::string message;
  Strings meant;  // the paths whose defaults the user may have been trying to change
};

// `section` declares the map at `path`, where the key was found.
UnknownField explain_unknown(const std::string& key, const Binding& section, const std::string& path, bool in_spec);

}  // namespace slipway::spec

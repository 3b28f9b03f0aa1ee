// The files that a spec names, read and checked along with it.
#pragma once

#include <string>

#include "spec/load.h"

namespace slipway::spec {

// Throws Error for what is no plain path.
std::string absolute_path(const std::string& typed, const std::string& directory);

// The content comes back decoded. Throws Error unless it is one YAML or JSON document of that `kind`.
NamedFile read_yaml_file(const std::string& typed_path, const std::string& directory, const std::string& kind,
                         const ReadFile& read_file);

}  // namespace slipway::spec

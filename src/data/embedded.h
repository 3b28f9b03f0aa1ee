// The data files that are built into the binary.
#pragma once

#include <string_view>

namespace slipway {

// By path from the repository's root, such as "manifests/coredns.yaml". "bin/slipway-pod" is the program of src/pod.
std::string_view embedded(std::string_view name);

}  // namespace slipway

// The data files that are built into the binary.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slipway {

// By path from the repository's root, such as "manifests/coredns.yaml". "bin/slipway-pod" is the program of src/pod.
std::string_view embedded(std::string_view name);
// The names of the files in a folder such as "catalog/addons/", in order and without their extensions.
std::vector<std::string> embedded_stems(std::string_view folder);
// The whole names of those in a folder, and not below it.
std::vector<std::string> embedded_names(std::string_view folder);

}  // namespace slipway

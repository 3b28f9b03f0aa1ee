// Image names, completed as the kubelet and the CRI complete them.
#pragma once

#include <string>
#include <string_view>

namespace slipway::assets {

// "busybox" is docker.io/library/busybox:latest. Throws an Error of kind `invalid` if no pod could use the name.
std::string full_image_name(std::string_view name);

}  // namespace slipway::assets

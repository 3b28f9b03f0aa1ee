// Add-on channels in kOps' format.
#pragma once

#include <functional>

#include "base/text.h"
#include "base/version.h"

namespace slipway::addons {

struct Manifest {
  std::string origin;  // for messages
  std::string bytes;
};

// For each add-on that the channel names, the manifest of its highest version that suits `kubernetes`. `read` gives the
// bytes at a path or a URL.
std::vector<Manifest> read_channel(const std::string& location, const Version& kubernetes,
                                   const std::function<std::string(const std::string&)>& read);

}  // namespace slipway::addons

// Showing a component's last error to a person. Nothing is decided by it.
#pragma once

#include <string>

namespace slipway::care {

// The message and the error of a line in etcd's JSON, klog's or containerd's format. Any other line is returned as it
// is.
std::string log_sentence(const std::string& line);

}  // namespace slipway::care

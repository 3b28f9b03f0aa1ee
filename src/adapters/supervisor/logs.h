// The log files that processes append to directly.
#pragma once

#include "adapters/os/files.h"

namespace slipway::supervisor {

constexpr off_t kLargestLog = 10 << 20;
constexpr int kOldLogs = 3;

// Once the file is past `limit`, copies it to FILE.1 and empties it, since its writer holds it open. Returns whether.
bool rotate_log(const os::Path& file, off_t limit = kLargestLog);

// The line of a program's output that best says why it stopped.
std::string last_error_line(std::string_view output);

}  // namespace slipway::supervisor

// Timestamped lines on stderr, for the long-running processes.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace slipway {

void write_log_line(std::string_view line);

template <typename... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  write_log_line(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace slipway

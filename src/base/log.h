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

// The last failure of a loop that retries. It is logged when it first appears and when it clears, not on every try.
class Trouble {
 public:
  explicit Trouble(std::string subject) : subject_(std::move(subject)) {}
  void report(std::string_view message);
  void clear();
  const std::string& message() const { return message_; }

 private:
  std::string subject_;
  std::string message_;
};

}  // namespace slipway

#include "base/log.h"

#include <unistd.h>

#include "base/time.h"

namespace slipway {

void write_log_line(std::string_view line) {
  const std::string text = fmt::format("{} {}\n", format_timestamp(WallClock::now()), line);
  // One write keeps the lines of different threads whole. A log that cannot be written has nowhere to complain.
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, text.data(), text.size());
}

void Trouble::report(std::string_view message) {
  if (message == message_) return;
  message_ = message;
  log("{}: {}", subject_, message_);
}

void Trouble::clear() {
  if (message_.empty()) return;
  message_.clear();
  log("{}: working again", subject_);
}

}  // namespace slipway

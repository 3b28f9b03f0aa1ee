#include "base/log.h"

#include <unistd.h>

#include "base/time.h"

namespace slipway {

void write_log_line(std::string_view line) {
  const std::string text = fmt::format("{} {}\n", format_timestamp(WallClock::now()), line);
  // One write keeps the lines of different threads whole. A log that cannot be written has nowhere to complain.
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace slipway

#include "adapters/supervisor/logs.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace slipway::supervisor {
namespace {

bool reports_error(const std::string& line) {
  // klog starts a line with its severity and the date: "E1225 ...".
  if (line.size() > 5 && (line[0] == 'E' || line[0] == 'F') && parse_integer(line.substr(1, 4))) return true;
  for (const char* start : {"Error:", "error:", "panic:", "fatal", "flag provided but not defined", "invalid value",
                            "invalid boolean", "containerd:"}) {
    if (line.starts_with(start)) return true;
  }
  for (const char* mark : {R"("level":"fatal")", R"("level":"panic")", R"("level":"error")", R"("error":")",
                           "level=fatal", "level=error", "[ALERT]"}) {
    if (contains(line, mark)) return true;
  }
  return false;
}

// HAProxy follows the cause with an alert that only says that it is giving up.
bool says_nothing(const std::string& line) {
  return contains(line, "Fatal errors found in configuration") || contains(line, "Error(s) found in configuration") ||
         contains(line, "Some protocols failed to start");
}

}  // namespace

bool rotate_log(const os::Path& file, off_t limit) {
  if (os::size_of(file) <= limit) return false;
  const auto older = [&](int n) { return fmt::format("{}.{}", file.native(), n); };
  for (int n = kOldLogs; n > 1; --n) ::rename(older(n - 1).c_str(), older(n).c_str());
  // Emptied even when the copy fails: that is most likely a full disk.
  std::error_code ignored;
  std::filesystem::copy_file(file, older(1), std::filesystem::copy_options::overwrite_existing, ignored);
  checked(::truncate(file.c_str(), 0), "empty", file.native());
  return true;
}

std::string last_error_line(std::string_view output) {
  const Strings lines = split(output, '\n');
  const auto found = std::find_if(lines.rbegin(), lines.rend(),
                                  [](const std::string& line) { return reports_error(line) && !says_nothing(line); });
  return (found == lines.rend() ? last_line(output) : std::string(trim(*found))).substr(0, 1000);
}

}  // namespace slipway::supervisor

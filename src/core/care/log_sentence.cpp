#include "core/care/log_sentence.h"

#include <iomanip>
#include <sstream>

#include "base/text.h"

namespace slipway::care {
namespace {

// The quoted text that follows `key`. Agents cut a line at 1,000 bytes, so it cannot be parsed as a whole.
std::string quoted_after(const std::string& line, const std::string& key) {
  const size_t at = line.find(key + '"');
  if (at == std::string::npos) return "";
  std::string rest = line.substr(at + key.size());
  // std::quoted() would leave an "n" of each.
  for (size_t found = rest.find("\\n"); found != std::string::npos; found = rest.find("\\n", found))
    rest.replace(found, 2, " ");
  std::string text;
  std::istringstream(rest) >> std::quoted(text);
  return join(words(text), " ");
}

std::string message_and_error(const std::string& line, const std::string& message_key, const std::string& error_key) {
  Strings parts = {quoted_after(line, message_key), quoted_after(line, error_key)};
  std::erase(parts, "");
  return parts.empty() ? line : join(parts, ": ");
}

}  // namespace

std::string log_sentence(const std::string& line) {
  if (line.starts_with("{\""))
    return message_and_error(line, "\"msg\":", contains(line, "\"err\":") ? "\"err\":" : "\"error\":");
  if (line.starts_with("time=\"")) return message_and_error(line, " msg=", " error=");
  // klog: E1225 17:00:00.000000  412 run.go:72] "command failed" err="..."
  const size_t header_end = line.find("] ");
  if (header_end == std::string::npos || !is_one_of(line.substr(0, 1), {"E", "F", "W", "I"}) ||
      !parse_integer(line.substr(1, 4)))
    return line;
  const std::string message = line.substr(header_end + 2);
  return message.starts_with('"') ? message_and_error(message, "", " err=") : message;
}

}  // namespace slipway::care

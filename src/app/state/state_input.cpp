#include "app/state/state_input.h"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "adapters/os/files.h"
#include "base/error.h"

namespace slipway::app {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Enough to tell a value that is too large from one that only looks so before it is trimmed.
constexpr size_t kMostRead = kLargestSecret + 8;
// The kernel drops what is typed beyond this in one line.
constexpr size_t kLongestLine = 4095;

termios saved_terminal;

void restore_and_die(int signal) {
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_terminal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::string read_from_terminal(const std::string& name) {
  checked(::tcgetattr(STDIN_FILENO, &saved_terminal), "read the terminal's settings");
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) std::signal(signal, restore_and_die);
  termios quiet = saved_terminal;
  quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL | ICANON;
  checked(::tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet), "turn off the terminal's echo");
  fmt::print(stderr, "Value of {} (not shown): ", name);
  std::string line(kLongestLine + 1, '\0');
  const ssize_t count = ::read(STDIN_FILENO, line.data(), line.size());
  const bool has_more = count > 0 && os::wait_readable({STDIN_FILENO}, 50ms);
  // This also discards the rest of a paste, which the shell would otherwise run.
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_terminal);
  line.resize(checked(count, "read the terminal"));
  if (has_more || line.size() > kLongestLine) {
    throw Error(ErrorKind::invalid, "the prompt takes one line of under {} bytes", kLongestLine)
        .next("give the value with --from-file, or on stdin");
  }
  return line;
}

std::string read_from_pipe() {
  std::string text;
  std::array<char, 4096> chunk{};
  while (text.size() < kMostRead) {
    const size_t count = checked(::read(STDIN_FILENO, chunk.data(), chunk.size()), "read stdin");
    if (count == 0) break;
    text.append(chunk.data(), count);
  }
  return text;
}

std::string read_from_file(const std::string& file) {
  try {
    return os::read_file(file, kMostRead);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what()).next("give --from-file a file that holds the value");
  }
}

}  // namespace

Secret read_secret_value(const std::string& name, const std::string& file) {
  std::string value = !file.empty() && file != "-"  ? read_from_file(file)
                      : ::isatty(STDIN_FILENO) != 0 ? read_from_terminal(name)
                                                    : read_from_pipe();
  if (value.starts_with(kByteOrderMark)) value.erase(0, kByteOrderMark.size());
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  if (value.empty()) {
    throw Error(ErrorKind::invalid, "the value for secret {} is empty", name)
        .next("give it on stdin or with --from-file; `slipway secret remove` removes a secret");
  }
  if (value.size() > kLargestSecret) {
    throw Error(ErrorKind::invalid, "the value for secret {} is over the limit of 1 MiB", name)
        .next("check that it is the right file");
  }
  return Secret(std::move(value));
}

}  // namespace slipway::app

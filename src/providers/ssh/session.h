// One run of the ssh program, with its stdin and stdout on a socket of ours.
#pragma once

#include "adapters/os/process.h"

namespace slipway::ssh {

// Failures are Errors of kind `unavailable`.
class Session {
 public:
  explicit Session(const Strings& argv);
  Session(const Session&) = delete;
  // Ends the process, if it still runs.
  ~Session();

  void write(std::string_view bytes, const Deadline& deadline);
  // Nothing once the output has ended.
  std::optional<std::string> read_line(const Deadline& deadline);
  // Skips what a login script prints. Returns the rest of the line that has `mark`.
  std::optional<std::string> read_past(std::string_view mark, const Deadline& deadline);
  // Ends the input, gives the rest of the output to `take`, and returns the exit status.
  int finish(const Deadline& deadline, const std::function<void(std::string_view)>& take);

  // The socket, for the caller to carry on with. The process ends when that is closed.
  os::Fd take_socket() { return std::move(socket_); }
  bool has_ended() const { return !process_ || process_->ended_within(0s); }
  std::string errors() const;

 private:
  os::Fd socket_;
  os::Fd errors_;
  pid_t pid_ = 0;
  std::optional<os::Process> process_;
  std::string unread_;
};

// For a POSIX shell.
std::string quoted(const Strings& argv);

}  // namespace slipway::ssh

// Starting programs, from an argv array and never through a shell, and knowing a process again later.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "adapters/os/fd.h"
#include "adapters/os/files.h"
#include "base/text.h"

namespace slipway::os {

// "" when it is not set.
std::string environment(const char* name);
// Looks on PATH, then in the sbin folders, which a user's PATH often lacks.
std::optional<Path> find_program(const std::string& name);

struct Command {
  Strings argv;
  StringMap env;  // over this process's own
  Path directory;
  // The child's descriptors from 0 up. One that is negative, or missing below 3, is /dev/null.
  std::vector<int> fds;
  bool own_session = false;
  int network_namespace = -1;  // a descriptor of one to enter
  int death_signal = 0;        // for when the thread that starts it ends
};

// Starts the command and returns its pid, for wait_for_exit(). `before_exec` runs here while the child is held: if it
// throws, or this process dies in it, the program never runs.
pid_t spawn(const Command& command, const std::function<void(pid_t)>& before_exec = {});

// Reaps a child. As in a shell, death by a signal is 128 plus its number.
int wait_for_exit(pid_t child);
int exit_code(int wait_status);

struct Output {
  int code = 0;
  std::string out;
  std::string err;
  bool timed_out = false;
};

// Runs the command to its end with `input` on stdin. At the deadline it is killed with every process that it started,
// and this returns what it had written.
Output run_until(Command command, const Deadline& deadline, std::string_view input = {});
// The same, but it throws at the deadline.
Output run(Command command, const Deadline& deadline, std::string_view input = {});
// The same, but a failure throws with the program's last words. Returns stdout.
std::string run_checked(const Command& command, const Deadline& deadline, std::string_view input = {});

// A descriptor that reads like a file holding `content`, and that no other user can open.
Fd memory_file(std::string_view content);

// A process that need not be our child, safe against the reuse of its pid.
class Process {
 public:
  // "BOOT-ID PID START-TIME": what to save in order to find it again.
  static std::string identity(pid_t pid);
  // Nothing if that process has ended.
  static std::optional<Process> find(std::string_view identity);

  pid_t pid() const { return pid_; }
  // Readable once it has ended.
  int fd() const { return fd_.get(); }
  void signal(int number) const;
  bool ended_within(Duration limit) const { return wait_readable({fd()}, limit); }

 private:
  Process(pid_t pid, Fd fd) : pid_(pid), fd_(std::move(fd)) {}
  pid_t pid_;
  Fd fd_;
};

// Kills a child that has not been reaped, its descendants, and the rest of any session that it leads.
void kill_tree(pid_t child);

// Blocks the signals in this thread and those it starts later, and returns a descriptor that reads them instead.
Fd take_signals(const std::vector<int>& numbers);
// The next of them, or 0 if none is pending.
int read_signal(const Fd& signals);

}  // namespace slipway::os

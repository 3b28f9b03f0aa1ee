#include "adapters/os/process.h"

#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"

namespace slipway::os {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<Path> find_program(const std::string& name) {
  if (contains(name, "/")) return Path(name);
  for (const std::string& folder : split(environment("PATH") + ":/usr/local/sbin:/usr/sbin:/sbin", ':')) {
    Path candidate = Path(folder) / name;
    std::error_code unreadable;
    if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0 &&
        std::filesystem::is_regular_file(candidate, unreadable)) {
      return candidate;
    }
  }
  return std::nullopt;
}

int exit_code(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for_exit(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("wait for a process");
  }
  return exit_code(status);
}

std::string Process::identity(pid_t pid) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid));
  // The command's name comes before the last ")", and may hold anything. The start time is the 20th field after it.
  return fmt::format("{} {} {}", trim(read_file("/proc/sys/kernel/random/boot_id")), pid,
                     words(stat.substr(stat.rfind(')') + 1)).at(19));
}

std::optional<Process> Process::find(std::string_view identity) {
  const Strings fields = words(identity);
  const auto pid = static_cast<pid_t>(fields.size() == 3 ? parse_integer(fields[1]).value_or(0) : 0);
  if (pid <= 0) return std::nullopt;
  // The descriptor is taken first, so that the identity which is then checked is that of the process it holds.
  Fd fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!fd && errno != ESRCH && errno != EINVAL && errno != ENOENT) throw_errno("look up process", fields[1]);
  if (!fd) return std::nullopt;
  Process process(pid, std::move(fd));
  try {
    if (Process::identity(pid) != trim(identity)) return std::nullopt;
  } catch (const Error&) {
    if (!process.ended_within(0s)) throw;
  }
  if (process.ended_within(0s)) return std::nullopt;
  return process;
}

void Process::signal(int number) const {
  if (::syscall(SYS_pidfd_send_signal, fd_.get(), number, nullptr, 0) < 0 && errno != ESRCH) {
    throw_errno("signal process", std::to_string(pid_));
  }
}

Fd take_signals(const std::vector<int>& numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Fd(checked(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "take signals"));
}

int read_signal(const Fd& signals) {
  signalfd_siginfo info{};
  return ::read(signals.get(), &info, sizeof info) == sizeof info ? static_cast<int>(info.ssi_signo) : 0;
}

}  // namespace slipway::os

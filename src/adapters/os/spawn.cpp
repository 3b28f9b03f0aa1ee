// spawn() and run() of adapters/os/process.h.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::os {
namespace {

// Above any descriptor that a child is given, so that moving them into place overwrites none still needed.
constexpr int kSpareFd = 64;

Fd spare_copy(int fd) { return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, kSpareFd), "copy a descriptor")); }

std::vector<char*> c_array(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings merged_environment(const StringMap& overrides) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=').front();
    const bool is_own_secret = is_one_of(name, {"SLIPWAY_PASSPHRASE", "SLIPWAY_NEW_PASSPHRASE", "SLIPWAY_TOKEN"});
    if (!overrides.contains(name) && !is_own_secret) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : overrides) entries.push_back(name + "=" + value);
  return entries;
}

// Runs between fork and exec in a process that may have had threads: system calls only. Returns on failure.
void become(const Command& command, const std::vector<Fd>& fds, const char* program, char** argv, char** env) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::signal(SIGPIPE, SIG_DFL);
  if (command.own_session) ::setsid();
  if (command.death_signal != 0) ::prctl(PR_SET_PDEATHSIG, command.death_signal);
  if (command.network_namespace >= 0 && ::setns(command.network_namespace, CLONE_NEWNET) < 0) return;
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) < 0) return;
  for (size_t i = 0; i < fds.size(); ++i) ::dup2(fds[i].get(), static_cast<int>(i));
  // What our own caller left open must not be held by a process that outlives it.
  ::close_range(fds.size(), ~0U, CLOSE_RANGE_CLOEXEC);
  ::execve(program, argv, env);
}

}  // namespace

pid_t spawn(const Command& command, const std::function<void(pid_t)>& before_exec) {
  const auto program = find_program(command.argv.at(0));
  if (!program) throw Error(ErrorKind::failed, "cannot run {}: not found on PATH", command.argv[0]);
  Strings arguments = command.argv;
  Strings variables = merged_environment(command.env);
  std::vector<char*> argv = c_array(arguments);
  std::vector<char*> env = c_array(variables);
  const Fd null = open_file("/dev/null", O_RDWR);
  std::vector<Fd> fds;
  for (size_t i = 0; i < std::max<size_t>(3, command.fds.size()); ++i) {
    fds.push_back(spare_copy(i < command.fds.size() && command.fds[i] >= 0 ? command.fds[i] : null.get()));
  }
  Pipe gate = make_pipe();
  Pipe failure = make_pipe();
  failure.write = spare_copy(failure.write.get());

  const pid_t child = checked(::fork(), "start", command.argv[0]);
  if (child == 0) {
    gate.write.close();
    char go = 0;
    if (::read(gate.read.get(), &go, 1) == 1) become(command, fds, program->c_str(), argv.data(), env.data());
    const int code = errno;
    [[maybe_unused]] const auto written = ::write(failure.write.get(), &code, sizeof code);
    ::_exit(127);
  }
  failure.write.close();
  try {
    if (before_exec) before_exec(child);
    write_all(gate.write.get(), "g", "a pipe");
    int code = 0;
    if (::read(failure.read.get(), &code, sizeof code) > 0) {
      errno = code;
      throw_errno("run", program->native());
    }
  } catch (...) {
    ::kill(child, SIGKILL);
    wait_for_exit(child);
    throw;
  }
  return child;
}

Fd memory_file(std::string_view content) {
  Fd file(checked(::memfd_create("slipway", MFD_CLOEXEC), "make a memory file"));
  write_all(file.get(), content, "a memory file");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

Output run_until(Command command, const Deadline& deadline, std::string_view input) {
  // Files rather than pipes: no deadlock, and a daemon that the program leaves behind cannot hold up its end.
  const Fd in = memory_file(input);
  const Fd out = memory_file("");
  const Fd err = memory_file("");
  command.fds.resize(std::max<size_t>(3, command.fds.size()));
  command.fds[0] = in.get();
  command.fds[1] = out.get();
  command.fds[2] = err.get();
  std::optional<Process> process;
  const pid_t child = spawn(command, [&](pid_t pid) { process = Process::find(Process::identity(pid)); });
  const bool timed_out = process && !wait_readable({process->fd()}, deadline);
  if (timed_out) kill_tree(child);
  const auto content = [](const Fd& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()), size_t{1} << 30);
  };
  return {wait_for_exit(child), content(out), content(err), timed_out};
}

Output run(Command command, const Deadline& deadline, std::string_view input) {
  const std::string program = Path(command.argv.at(0)).filename();
  Output output = run_until(std::move(command), deadline, input);
  if (!output.timed_out) return output;
  // Only stderr is quoted, since stdout may be half of a secret.
  const std::string last = last_line(output.err);
  throw Error(deadline.stop().stop_requested() ? ErrorKind::cancelled : ErrorKind::outcome_unknown,
              "{} did not finish in time{}", program, last.empty() ? "" : ": " + last);
}

std::string run_checked(const Command& command, const Deadline& deadline, std::string_view input) {
  Output output = run(command, deadline, input);
  if (output.code == 0) return std::move(output.out);
  throw Error(ErrorKind::failed, "{} failed with status {}: {}", Path(command.argv[0]).filename().native(), output.code,
              last_line(trim(output.err).empty() ? output.out : output.err));
}

}  // namespace slipway::os

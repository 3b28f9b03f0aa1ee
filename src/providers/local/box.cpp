#include "providers/local/box.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "adapters/os/cgroup.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"

namespace slipway::local {
namespace {

constexpr const char* kDelegated = "SLIPWAY_DELEGATED";

// Cuts the new process loose from the launcher's terminal, environment and folder.
void detach(const os::Path& folder) {
  ::setsid();
  ::umask(022);
  checked(::chdir(folder.c_str()), "enter", folder.native());
  const os::Fd null = os::open_file("/dev/null", O_RDONLY);
  const os::Fd output = os::open_file("console.log", O_WRONLY | O_CREAT | O_APPEND | O_TRUNC);
  ::dup2(null.get(), STDIN_FILENO);
  ::dup2(output.get(), STDOUT_FILENO);
  ::dup2(output.get(), STDERR_FILENO);
  ::clearenv();
  ::setenv("PATH", layout::kPath.c_str(), 1);
  ::setenv("HOME", "/root", 1);
}

std::string read_all(const os::Fd& pipe, const Deadline& deadline) {
  std::string text;
  std::array<char, 1024> buffer{};
  for (ssize_t count = 1; count > 0 && os::wait_readable({pipe.get()}, deadline);) {
    count = ::read(pipe.get(), buffer.data(), buffer.size());
    text.append(buffer.data(), std::max<ssize_t>(count, 0));
  }
  return text;
}

// systemd ends an empty scope by itself, but only later, and its cgroup can outlast it.
void remove_scope(const os::Path& group) {
  if (!os::exists(group)) return;
  // This fails if the scope has ended meanwhile.
  if (os::find_program("systemctl")) os::run({{"systemctl", "stop", group.filename()}}, 1min);
  os::remove_cgroup(group, 30s);
}

}  // namespace

std::optional<os::Process> Box::process() const {
  return os::Process::find(os::read_file_if_present(folder_ / "process").value_or(""));
}

os::Fd Box::network_namespace() const {
  const auto running = process();
  os::Fd handle(running ? ::open(fmt::format("/proc/{}/ns/net", running->pid()).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  // Asked again after the open, so that the pid cannot have passed to another process before it.
  if (!handle || running->ended_within(0s)) throw Error(ErrorKind::unavailable, "the cluster's network is stopped");
  return handle;
}

void Box::start(const Strings& launcher) const {
  if (process()) return;
  stop();
  os::Command command{.argv = launcher, .own_session = true};
  // systemd owns the cgroup tree where it runs, and would end the box with the login session that started it.
  if (os::exists("/run/systemd/system") && os::find_program("systemd-run")) {
    const Strings scope = {"systemd-run",
                           "--scope",
                           "--quiet",
                           "--collect",
                           "--property=Delegate=yes",
                           "--property=TasksMax=infinity",
                           "--unit=" + label_ + "-" + to_hex(random_bytes(2))};
    command.argv.insert(command.argv.begin(), scope.begin(), scope.end());
    command.env[kDelegated] = "1";
  }
  const os::Output output = os::run(command, 3min);
  if (output.code == 0) return;
  stop();
  const std::string reason = last_line(output.err);
  if (reason.empty()) throw Error(ErrorKind::failed, "its launcher ended with status {}", output.code);
  throw Error(ErrorKind::failed, "{}", reason.starts_with("error: ") ? reason.substr(7) : reason);
}

void Box::stop() const {
  if (!os::exists(folder_)) return;
  // A launcher whose CLI was killed may be about to record a process.
  const os::Fd launching = os::lock_file(folder_ / "lock", 3min);
  if (!launching) throw Error(ErrorKind::locked, "{} is still being started", label_);
  if (const auto running = process()) {
    running->signal(SIGKILL);
    if (!running->ended_within(2min)) throw Error(ErrorKind::failed, "process {} did not end", running->pid());
  }
  for (const std::string& group : split(os::read_file_if_present(folder_ / "cgroups").value_or(""), '\n')) {
    if (os::Path(group).filename() != label_) continue;
    os::remove_cgroup(group, 30s);
    const os::Path parent = os::Path(group).parent_path();
    if (parent.filename().native().starts_with(label_ + "-") && parent.extension() == ".scope") remove_scope(parent);
  }
  os::remove_tree(folder_ / "cgroups");
}

std::vector<os::Path> Box::prepare_cgroups() const {
  std::vector<os::Path> groups;
  Strings lines;
  for (const os::CgroupHierarchy& hierarchy : os::cgroup_hierarchies()) {
    os::Path parent = hierarchy.own;
    if (hierarchy.controllers.empty()) {
      // In version 2 a group that holds a process cannot hand controllers down. The launcher steps out of a scope that
      // is its own; with none, only the root will do.
      if (os::environment(kDelegated).empty()) {
        parent = hierarchy.mount;
      } else {
        os::join_cgroup(parent / "launcher", 0);
      }
      os::delegate_controllers(parent);
    }
    groups.push_back(parent / label_);
    lines.push_back(groups.back());
  }
  os::write_file(folder_ / "cgroups", join(lines, "\n"), 0644, os::Durable::no);
  return groups;
}

void Box::enter(const std::function<void(const std::function<void()>&)>& life) const {
  os::Fd launching = os::lock_file(folder_ / "lock", 3min);
  if (!launching || process()) throw Error(ErrorKind::conflict, "{} is already running", label_);
  const std::vector<os::Path> groups = prepare_cgroups();
  os::Pipe recorded = os::make_pipe();
  os::Pipe verdict = os::make_pipe();
  checked(::unshare(CLONE_NEWPID), "make a PID namespace");
  const pid_t child = checked(::fork(), "start", label_);
  if (child != 0) {
    verdict.write.close();
    os::write_file(folder_ / "process", os::Process::identity(child), 0644, os::Durable::no);
    os::write_all(recorded.write.get(), "recorded", "a pipe");
    recorded.write.close();
    const std::string said = read_all(verdict.read, 2min);
    if (said != "up") throw Error(ErrorKind::failed, "{}", said.empty() ? label_ + " did not come up" : said);
    // With no exit handlers: a process that one started, as a leak checker does, would be born inside the box.
    ::_exit(0);
  }

  launching.close();
  recorded.write.close();
  try {
    // A box that nobody could find again must not live.
    if (read_all(recorded.read, 1min).empty()) ::_exit(1);
    detach(folder_);
    for (const os::Path& group : groups) os::join_cgroup(group, 0);
    checked(::unshare(CLONE_NEWNS), "make a mount namespace");
    checked(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep mounts from reaching the host");
    life([&] {
      os::write_all(verdict.write.get(), "up", "a pipe");
      verdict.write.close();
    });
  } catch (const std::exception& error) {
    log("{}", error.what());
    if (verdict.write) os::write_all(verdict.write.get(), error.what(), "a pipe");
  }
  ::_exit(0);
}

}  // namespace slipway::local

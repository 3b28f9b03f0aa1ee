#include "providers/ssh/session.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::ssh {
namespace {

constexpr size_t kLongestLine = size_t{16} << 20;

}  // namespace

Session::Session(const Strings& argv) : errors_(os::memory_file("")) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket pair");
  socket_ = os::Fd(ends[0]);
  const os::Fd theirs(ends[1]);
  ::fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  // In a session of its own, it can ask nothing of the terminal, and Ctrl-C does not cut a step short.
  const os::Command command{
      argv, {{"SSH_ASKPASS_REQUIRE", "never"}}, {}, {theirs.get(), theirs.get(), errors_.get()}, true};
  pid_ = os::spawn(command, [&](pid_t pid) { process_ = os::Process::find(os::Process::identity(pid)); });
}

Session::~Session() {
  if (pid_ == 0) return;
  // With its group, which has any ProxyCommand.
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Session::write(std::string_view bytes, const Deadline& deadline) { os::send_all(socket_, bytes, deadline); }

std::optional<std::string> Session::read_line(const Deadline& deadline) {
  while (!contains(unread_, "\n")) {
    if (unread_.size() > kLongestLine) throw Error(ErrorKind::unavailable, "the host's answer makes no sense");
    if (!os::wait_readable({socket_.get()}, deadline)) throw Error(ErrorKind::unavailable, "no answer in time");
    std::array<char, 4096> buffer{};
    const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) {
      // So that its last words have been written.
      if (process_) process_->ended_within(2s);
      return std::nullopt;
    }
    unread_.append(buffer.data(), count);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::optional<std::string> Session::read_past(std::string_view mark, const Deadline& deadline) {
  while (const auto line = read_line(deadline)) {
    if (const size_t at = line->find(mark); at != std::string::npos) return line->substr(at + mark.size());
    if (deadline.passed()) throw Error(ErrorKind::unavailable, "no answer in time");
  }
  return std::nullopt;
}

int Session::finish(const Deadline& deadline, const std::function<void(std::string_view)>& take) {
  ::shutdown(socket_.get(), SHUT_WR);
  take(std::exchange(unread_, ""));
  for (std::string piece; !(piece = os::receive(socket_, deadline)).empty();) {
    take(piece);
    if (deadline.passed()) throw Error(ErrorKind::unavailable, "it did not finish in time");
  }
  if (process_ && !os::wait_readable({process_->fd()}, deadline))
    throw Error(ErrorKind::unavailable, "it did not finish in time");
  return os::wait_for_exit(std::exchange(pid_, 0));
}

std::string Session::errors() const { return os::read_file(fmt::format("/proc/self/fd/{}", errors_.get()), 1 << 20); }

std::string quoted(const Strings& argv) {
  Strings texts;
  for (const std::string& word : argv) texts.push_back("'" + join(split(word, '\''), R"('"'"')") + "'");
  return join(texts, " ");
}

}  // namespace slipway::ssh

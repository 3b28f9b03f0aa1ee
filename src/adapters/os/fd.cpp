#include "adapters/os/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"

namespace slipway::os {
namespace {

bool wait_for(std::vector<pollfd> watched, const Deadline& deadline) {
  thread_local Event stopped;
  const std::stop_callback wake(deadline.stop(), [event = &stopped] { event->raise(); });
  watched.push_back({stopped.fd(), POLLIN, 0});
  while (!deadline.stop().stop_requested()) {
    const int ready = ::poll(watched.data(), watched.size(), std::min<Duration>(deadline.remaining(), 1h).count());
    if (ready < 0 && errno != EINTR) throw_errno("poll");
    if (ready > 0 && watched.back().revents == 0) return true;
    if (ready > 0) stopped.clear();
    if (ready == 0 && deadline.passed()) break;
  }
  return false;
}

}  // namespace

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

Event::Event() : fd_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")) {}

void Event::raise() { ::eventfd_write(fd_.get(), 1); }

void Event::clear() {
  eventfd_t count = 0;
  ::eventfd_read(fd_.get(), &count);
}

bool wait_readable(const std::vector<int>& fds, const Deadline& deadline) {
  std::vector<pollfd> watched;
  for (const int fd : fds) watched.push_back({fd, POLLIN, 0});
  return wait_for(std::move(watched), deadline);
}

bool wait_writable(int fd, const Deadline& deadline) { return wait_for({{fd, POLLOUT, 0}}, deadline); }

void write_all(int fd, std::string_view bytes, std::string_view subject) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    bytes.remove_prefix(checked(written, "write", subject));
  }
}

}  // namespace slipway::os

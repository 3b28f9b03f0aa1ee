// Owned file descriptors, and waiting on them with a deadline.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace slipway::os {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

// A flag that one thread raises and another waits for, alone or among other descriptors.
class Event {
 public:
  Event();
  void raise();
  void clear();
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

// Each returns false when the deadline passes or its stop is requested. Negative descriptors are ignored.
bool wait_readable(const std::vector<int>& fds, const Deadline& deadline);
bool wait_writable(int fd, const Deadline& deadline);

// For a blocking descriptor.
void write_all(int fd, std::string_view bytes, std::string_view subject);

}  // namespace slipway::os

#include "adapters/os/relay.h"

#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace slipway::os {
namespace {

constexpr Duration kLongestSilence = 24h;

// Either may be blocking or not.
void pump(int from, int to, const std::stop_token& stop) {
  std::string buffer(size_t{256} << 10, '\0');
  while (wait_readable({from}, {kLongestSilence, stop})) {
    const ssize_t count = ::read(from, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return;
    for (ssize_t done = 0; done < count;) {
      if (!wait_writable(to, {kLongestSilence, stop})) return;
      const ssize_t written = ::write(to, &buffer[done], count - done);
      if (written < 0 && errno != EAGAIN && errno != EINTR) return;
      done += std::max<ssize_t>(written, 0);
    }
  }
}

}  // namespace

void relay(int in, int out, const Fd& socket, const std::stop_token& stop) {
  const std::jthread inward([&](const std::stop_token& ended) {
    pump(in, socket.get(), ended);
    ::shutdown(socket.get(), SHUT_WR);
  });
  pump(socket.get(), out, stop);
}

}  // namespace slipway::os

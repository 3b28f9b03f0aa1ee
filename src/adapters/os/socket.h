// TCP, UDP and Unix sockets. All are non-blocking, and every call that waits takes a deadline.
#pragma once

#include <functional>
#include <string>

#include "adapters/os/fd.h"
#include "adapters/os/files.h"
#include "base/address.h"

namespace slipway::os {

// Failures to connect are Errors of kind `unavailable`.
Fd connect_tcp(const Endpoint& peer, const Deadline& deadline);
Fd connect_udp(const Endpoint& peer);
// Port 0 takes a free one. The unspecified IPv6 address takes IPv4 too.
Fd listen_tcp(const Endpoint& local);
Fd bind_udp(const Endpoint& local);
int local_port(const Fd& socket);

// `type` is SOCK_STREAM, SOCK_SEQPACKET or SOCK_DGRAM. The path may be of any length.
Fd connect_unix(const Path& path, int type);
Fd listen_unix(const Path& path, int type);

// Empty when nobody is waiting.
Fd accept_connection(const Fd& listener);

void send_all(const Fd& socket, std::string_view bytes, const Deadline& deadline);
// What arrives next: one message, or some of a stream. Empty at the end.
std::string receive(const Fd& socket, const Deadline& deadline);

// One message with open descriptors attached, over a Unix socket.
void send_with_fds(const Fd& socket, std::string_view bytes, const std::vector<int>& fds);
std::string receive_with_fds(const Fd& socket, std::vector<Fd>& fds, const Deadline& deadline);

// Runs `action` with this thread in another network namespace. Sockets that it opens stay there.
void in_network_namespace(const Fd& target, const std::function<void()>& action);

}  // namespace slipway::os

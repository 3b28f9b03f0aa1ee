#include "adapters/os/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace slipway::os {
namespace {

constexpr size_t kLargestMessage = size_t{192} << 10;
constexpr size_t kMostFds = 8;

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  Fd folder;  // keeps a Unix socket's short name valid
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

SocketAddress address_of(const Endpoint& endpoint) {
  SocketAddress address;
  const std::string_view bytes = endpoint.address.bytes();
  if (endpoint.address.family() == Family::ipv4) {
    auto* in = reinterpret_cast<sockaddr_in*>(&address.storage);
    *in = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&in->sin_addr, bytes.data(), bytes.size());
  } else {
    auto* in = reinterpret_cast<sockaddr_in6*>(&address.storage);
    *in = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&in->sin6_addr, bytes.data(), bytes.size());
  }
  return address;
}

// A socket's path holds about 100 bytes, so it is reached through a descriptor of its folder.
SocketAddress address_of(const Path& path) {
  SocketAddress address;
  address.folder = Fd(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  auto* local = reinterpret_cast<sockaddr_un*>(&address.storage);
  local->sun_family = AF_UNIX;
  fmt::format("/proc/self/fd/{}/{}", address.folder.get(), path.filename().native())
      .copy(local->sun_path, sizeof local->sun_path - 1);
  address.size = sizeof(sockaddr_un);
  return address;
}

Fd open_socket(const SocketAddress& address, int type) {
  return Fd(checked(::socket(address.storage.ss_family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket"));
}

void set_option(const Fd& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

[[noreturn]] void throw_unavailable(std::string_view action, int code) {
  throw Error(ErrorKind::unavailable, "cannot {}: {}", action, std::generic_category().message(code))
      .because(code == ECONNREFUSED ? Cause::connection_refused : Cause::other);
}

Fd connect_to(SocketAddress address, int type, const std::string& name, const Deadline& deadline) {
  Fd socket = open_socket(address, type);
  int code = ::connect(socket.get(), address.get(), address.size) == 0 ? 0 : errno;
  if (code == EINPROGRESS) {
    socklen_t size = sizeof code;
    code = ETIMEDOUT;
    if (wait_writable(socket.get(), deadline)) ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &code, &size);
  }
  if (code != 0) throw_unavailable("connect to " + name, code);
  return socket;
}

Fd bind_to(SocketAddress address, int type, const std::string& name) {
  Fd socket = open_socket(address, type);
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  checked(::bind(socket.get(), address.get(), address.size), "listen on", name);
  if (type != SOCK_DGRAM) checked(::listen(socket.get(), SOMAXCONN), "listen on", name);
  return socket;
}

}  // namespace

Fd connect_tcp(const Endpoint& peer, const Deadline& deadline) {
  Fd socket = connect_to(address_of(peer), SOCK_STREAM, peer.str(), deadline);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Fd connect_udp(const Endpoint& peer) { return connect_to(address_of(peer), SOCK_DGRAM, peer.str(), 0s); }

Fd listen_tcp(const Endpoint& local) {
  Fd socket = bind_to(address_of(local), SOCK_STREAM, local.str());
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Fd bind_udp(const Endpoint& local) { return bind_to(address_of(local), SOCK_DGRAM, local.str()); }

int local_port(const Fd& socket) {
  SocketAddress address;
  checked(::getsockname(socket.get(), address.get(), &address.size), "read a socket's port");
  // The port is at the same place in both families.
  return ntohs(reinterpret_cast<sockaddr_in*>(&address.storage)->sin_port);
}

Fd connect_unix(const Path& path, int type) { return connect_to(address_of(path), type, path, 0s); }

Fd listen_unix(const Path& path, int type) {
  make_directories(path.parent_path(), 0700);
  ::unlink(path.c_str());
  return bind_to(address_of(path), type, path);
}

Fd accept_connection(const Fd& listener) {
  return Fd(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

void send_all(const Fd& socket, std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    if (!wait_writable(socket.get(), deadline)) throw_unavailable("send", ETIMEDOUT);
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) throw_unavailable("send", errno);
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::string receive(const Fd& socket, const Deadline& deadline) {
  std::vector<Fd> none;
  return receive_with_fds(socket, none, deadline);
}

void send_with_fds(const Fd& socket, std::string_view bytes, const std::vector<int>& fds) {
  if (bytes.size() > kLargestMessage) throw Error(ErrorKind::invalid, "over {} bytes long", kLargestMessage);
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostFds * sizeof(int))> control{};
  const size_t size = std::min(fds.size(), kMostFds) * sizeof(int);
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_SPACE(size)};
  auto* header = reinterpret_cast<cmsghdr*>(control.data());
  header->cmsg_len = CMSG_LEN(size);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), fds.data(), size);
  if (::sendmsg(socket.get(), &message, MSG_NOSIGNAL) < 0) throw_unavailable("send", errno);
}

std::string receive_with_fds(const Fd& socket, std::vector<Fd>& fds, const Deadline& deadline) {
  const std::unique_ptr<char[]> buffer(new char[kLargestMessage]);  // not zeroed: most of it is never touched
  iovec data{buffer.get(), kLargestMessage};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostFds * sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  ssize_t count = 0;
  while ((count = ::recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT)) < 0) {
    if (errno != EAGAIN) throw_unavailable("receive", errno);
    if (!wait_readable({socket.get()}, deadline)) throw_unavailable("receive", ETIMEDOUT);
  }
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
    const auto* numbers = reinterpret_cast<const int*>(CMSG_DATA(header));
    for (size_t i = 0; i < (header->cmsg_len - CMSG_LEN(0)) / sizeof(int); ++i) fds.emplace_back(numbers[i]);
  }
  return {buffer.get(), static_cast<size_t>(count)};
}

void in_network_namespace(const Fd& target, const std::function<void()>& action) {
  const Fd own = open_file("/proc/thread-self/ns/net", O_RDONLY);
  checked(::setns(target.get(), CLONE_NEWNET), "enter a network namespace");
  // A thread left in the wrong network would send its traffic to the wrong place.
  const auto go_back = [&] {
    if (::setns(own.get(), CLONE_NEWNET) < 0) std::abort();
  };
  try {
    action();
  } catch (...) {
    go_back();
    throw;
  }
  go_back();
}

}  // namespace slipway::os

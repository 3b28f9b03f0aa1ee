#include "node/pod/probe.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "adapters/os/dns.h"
#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::pod {
namespace {

constexpr Duration kPatience = 15s;
// After an apiserver has restarted, CoreDNS's watch may back off for 30 s, and it caches "no such name" for 30 s more.
constexpr Duration kDnsPatience = 70s;

// Routes and Service rules follow a new pod by a moment, so a first failure is not the verdict.
void keep_trying(const std::function<void()>& attempt, Duration patience = kPatience) {
  std::string problem;
  const bool worked = poll_until(patience, [&] {
    try {
      attempt();
      return true;
    } catch (const Error& error) {
      problem = error.what();
      return false;
    }
  });
  if (!worked) throw Error(ErrorKind::failed, "{}", problem);
}

// With IPv6 where the kernel has it, which takes IPv4 too.
os::Fd listen_on_all(os::Fd (*listen)(const Endpoint&), int port) {
  try {
    return listen({IpAddress::any(Family::ipv6), port});
  } catch (const Error&) {
    return listen({IpAddress::any(Family::ipv4), port});
  }
}

void echo_datagram(const os::Fd& socket) {
  std::string packet(65536, '\0');
  sockaddr_storage sender{};
  socklen_t size = sizeof sender;
  auto* address = reinterpret_cast<sockaddr*>(&sender);
  const ssize_t count = ::recvfrom(socket.get(), packet.data(), packet.size(), 0, address, &size);
  if (count > 0) ::sendto(socket.get(), packet.data(), count, 0, address, size);
}

void echo_stream(const os::Fd& socket) {
  try {
    const Deadline deadline = kPatience;
    for (std::string bytes; !(bytes = os::receive(socket, deadline)).empty();) os::send_all(socket, bytes, deadline);
  } catch (const Error&) {
    // The sender sees the failure, and reports it.
  }
}

}  // namespace

void serve(int port) {
  const os::Fd datagrams = listen_on_all(os::bind_udp, port);
  const os::Fd streams = listen_on_all(os::listen_tcp, port);
  fmt::print("probe listening on port {}\n", port);
  std::fflush(stdout);
  while (true) {
    os::wait_readable({datagrams.get(), streams.get()}, 1h);
    echo_datagram(datagrams);
    if (os::Fd socket = os::accept_connection(streams)) std::thread(echo_stream, std::move(socket)).detach();
  }
}

void send_full_size_datagram(const Endpoint& peer) {
  const bool v4 = peer.address.family() == Family::ipv4;
  const int64_t mtu = parse_integer(trim(os::read_file("/sys/class/net/eth0/mtu"))).value();
  const std::string payload(mtu - (v4 ? 20 : 40) - 8, 'x');
  with_context(fmt::format("a {}-byte UDP packet to {}", mtu, peer.str()), [&] {
    keep_trying([&] {
      const os::Fd socket = os::connect_udp(peer);
      const int never_fragment = IP_PMTUDISC_DO;
      ::setsockopt(socket.get(), v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_MTU_DISCOVER : IPV6_MTU_DISCOVER,
                   &never_fragment, sizeof never_fragment);
      os::send_all(socket, payload, 1s);
      if (os::receive(socket, 1s) != payload) throw Error(ErrorKind::failed, "it came back changed");
    });
  });
}

void connect(const Endpoint& peer) {
  with_context("TCP to " + peer.str(), [&] { keep_trying([&] { os::connect_tcp(peer, 1s); }); });
}

void send_stream(const Endpoint& peer) {
  const std::string block(16384, 'x');
  with_context("TCP to " + peer.str(), [&] {
    keep_trying([&] {
      const os::Fd socket = os::connect_tcp(peer, 1s);
      for (int round = 0; round < 16; ++round) {
        os::send_all(socket, block, 5s);
        for (size_t received = 0; received < block.size();) {
          const size_t count = os::receive(socket, 5s).size();
          if (count == 0) throw Error(ErrorKind::failed, "the connection closed early");
          received += count;
        }
      }
    });
  });
}

void resolve(const std::string& name, const IpAddress& address) {
  const Endpoint server{os::name_servers(os::read_file("/etc/resolv.conf")).at(0), 53};
  with_context(fmt::format("looking up {} at {}", name, server.str()), [&] {
    keep_trying(
        [&] {
          if (std::ranges::count(os::query_dns(server, name, address.family(), 1s), address) == 0) {
            throw Error(ErrorKind::failed, "the answer lacks {}", address.str());
          }
        },
        kDnsPatience);
  });
}

}  // namespace slipway::pod

// The part of outbound.h that reaches a server.
#include <netdb.h>
#include <netinet/in.h>
#include <nss.h>

#include <algorithm>
#include <mutex>

#include "adapters/http/outbound.h"
#include "adapters/http/url.h"
#include "adapters/os/socket.h"
#include "base/error.h"

namespace slipway::http {
namespace {

constexpr size_t kLargestHead = size_t{64} << 10;

std::vector<IpAddress> addresses_of(const std::string& host) {
  if (const auto literal = IpAddress::parse(host)) return {*literal};
  // These two are built into glibc. Any other that nsswitch.conf names is a library of the host's, which a static
  // program cannot load safely.
  static std::once_flag configured;
  std::call_once(configured, [] { ::__nss_configure_lookup("hosts", "files dns"); });
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  // The resolver's own timeouts bound this.
  if (const int code = ::getaddrinfo(host.c_str(), nullptr, &hints, &found); code != 0) {
    throw Error(ErrorKind::unavailable, "cannot look up {}: {}", host, ::gai_strerror(code));
  }
  std::vector<IpAddress> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    const auto* v4 = reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in*>(entry->ai_addr)->sin_addr);
    const auto* v6 = reinterpret_cast<const char*>(&reinterpret_cast<const sockaddr_in6*>(entry->ai_addr)->sin6_addr);
    addresses.push_back(entry->ai_family == AF_INET ? IpAddress::from_bytes({v4, 4}) : IpAddress::from_bytes({v6, 16}));
  }
  ::freeaddrinfo(found);
  return addresses;
}

os::Fd connect_directly(const Url& url, Duration patience) {
  const std::vector<IpAddress> addresses = addresses_of(url.host);
  for (size_t i = 0; i + 1 < addresses.size(); ++i) {
    try {
      return os::connect_tcp({addresses[i], url.port}, std::min<Duration>(patience, 5s));
    } catch (const Error&) {
      // A host may have IPv6 addresses and no route for them.
    }
  }
  return os::connect_tcp({addresses.back(), url.port}, patience);
}

}  // namespace

os::Fd connect_to(const Url& url, const Outbound& outbound, Duration patience) {
  const std::optional<Url> proxy = proxy_for(url, outbound);
  if (!proxy) return connect_directly(url, patience);
  os::Fd socket = connect_to_proxy(*proxy, patience);
  const Deadline deadline(patience);
  const std::string server = fmt::format("{}:{}", contains(url.host, ":") ? "[" + url.host + "]" : url.host, url.port);
  os::send_all(socket, fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", server, proxy_authorization(*proxy)),
               deadline);
  // The server does not speak first, so nothing of the tunnel's is read here.
  std::string head;
  while (!contains(head, "\r\n\r\n") && head.size() < kLargestHead) {
    const std::string more = os::receive(socket, deadline);
    if (more.empty()) break;
    head += more;
  }
  const Strings fields = words(head);
  const auto status = head.starts_with("HTTP/") && fields.size() > 1 ? parse_integer(fields[1]) : std::nullopt;
  if (!status) throw Error(ErrorKind::unavailable, "{} does not answer as an HTTP proxy does", proxy->authority);
  if (*status / 100 != 2) throw proxy_refusal(*proxy, static_cast<int>(*status));
  return socket;
}

os::Fd connect_to_proxy(const Url& proxy, Duration patience) {
  return with_context("the proxy " + proxy.authority, [&] { return connect_directly(proxy, patience); });
}

}  // namespace slipway::http

#include "http/download.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <nss.h>

#include <algorithm>
#include <charconv>
#include <mutex>

#include "base/encoding.h"
#include "base/error.h"
#include "base/version.h"
#include "http/message.h"
#include "os/socket.h"

namespace slipway::http {
namespace {

constexpr int kMostRedirects = 10;

struct Url {
  bool tls = false;
  std::string credentials;  // "USER:PASSWORD"
  std::string authority;    // "HOST" or "HOST:PORT", as written
  std::string host;
  int port = 0;
  std::string target;

  std::string origin() const { return (tls ? "https://" : "http://") + authority; }
};

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    const char* digits = text.data() + i + 1;
    if (byte == '%' && i + 2 < text.size()) {
      unsigned char escaped = 0;
      if (std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) byte = escaped, i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

Url parse_url(std::string_view text) {
  const auto refuse = [] { return Error(ErrorKind::invalid, "it is not a valid http or https URL"); };
  const size_t mark = text.find("://");
  const std::string scheme = lower(text.substr(0, mark));
  if (mark == std::string_view::npos || !is_one_of(scheme, {"http", "https"})) throw refuse();
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) throw refuse();
  text = text.substr(mark + 3, text.find('#') - mark - 3);
  const size_t end = std::min(text.find_first_of("/?"), text.size());
  Url url{.tls = scheme == "https", .authority = std::string(text.substr(0, end))};
  url.target = (text.substr(end).starts_with('/') ? "" : "/") + std::string(text.substr(end));
  if (const size_t at = url.authority.rfind('@'); at != std::string::npos) {
    url.credentials = unescape(url.authority.substr(0, at));
    if (!contains(url.credentials, ":")) url.credentials += ':';
    url.authority.erase(0, at + 1);
  }
  const size_t colon = url.authority.ends_with(']') ? std::string::npos : url.authority.rfind(':');
  url.host = url.authority.substr(0, colon);
  if (url.host.starts_with('[') && url.host.ends_with(']')) url.host = url.host.substr(1, url.host.size() - 2);
  const int64_t port =
      colon == std::string::npos ? (url.tls ? 443 : 80) : parse_integer(url.authority.substr(colon + 1)).value_or(0);
  if (url.host.empty() || port < 1 || port > 65535) throw refuse();
  url.port = static_cast<int>(port);
  return url;
}

Url redirected(const Url& from, const std::string& location) {
  const std::string path = from.target.substr(0, from.target.find('?'));
  std::string text = location;
  if (location.starts_with("//")) {
    text = (from.tls ? "https:" : "http:") + location;
  } else if (location.starts_with('/')) {
    text = from.origin() + location;
  } else if (!contains(location.substr(0, location.find_first_of("/?")), ":")) {
    text = from.origin() + (location.starts_with('?') ? path : path.substr(0, path.rfind('/') + 1)) + location;
  }
  Url to = with_context("it redirects to " + printable(text), [&] { return parse_url(text); });
  if (from.tls && !to.tls) throw Error(ErrorKind::denied, "it redirects from https down to {}", printable(text));
  if (to.credentials.empty() && to.origin() == from.origin()) to.credentials = from.credentials;
  return to;
}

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

os::Fd connect_to(const Url& url, Duration patience) {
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

Response get(const Url& url, const BodySink& sink, Duration patience, const Deadline& deadline) {
  Stream stream(connect_to(url, patience));
  if (url.tls) stream.start_client_tls(TlsContext::client({}), url.host, patience);
  stream.write(
      fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: slipway/{}\r\n{}Connection: close\r\n\r\n", url.target,
                  url.authority, slipway_version(),
                  url.credentials.empty() ? "" : "Authorization: Basic " + to_base64(url.credentials) + "\r\n"),
      patience);
  return read_response(stream, deadline, sink, patience);
}

std::optional<std::string> attempt(Url url, const os::Path& to, const DownloadLimits& limits,
                                   const Deadline& deadline) {
  const os::Fd file = os::open_file(to, O_WRONLY | O_CREAT | O_TRUNC);
  Sha256 hash;
  size_t size = 0;
  const BodySink save = [&](std::string_view bytes) {
    size += bytes.size();
    if (size > limits.limit) throw Error(ErrorKind::invalid, "it is over the limit of {} bytes", limits.limit);
    hash.add(bytes);
    os::write_all(file.get(), bytes, to.native());
  };
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    const Response response = get(url, save, limits.patience, deadline);
    const int status = response.status;
    if (response.ok()) return hash.hex();
    if (status == 404 || status == 410) return std::nullopt;
    if (status == 401 || status == 403) {
      throw Error(ErrorKind::denied, "the server refuses it with HTTP {}", status)
          .next("check the user and password in the URL");
    }
    if (status / 100 != 3 || response.location.empty()) {
      const bool may_pass = status >= 500 || status == 408 || status == 429;
      throw Error(may_pass ? ErrorKind::unavailable : ErrorKind::failed, "the server answers HTTP {}", status);
    }
    url = redirected(url, response.location);
  }
  throw Error(ErrorKind::failed, "it redirects more than {} times", kMostRedirects);
}

}  // namespace

std::optional<std::string> download(const std::string& url, const os::Path& to, const DownloadLimits& limits) {
  return with_context("cannot download " + printable(url), [&] {
    const Deadline deadline(limits.total);
    Duration pause = 250ms;
    for (int tries = 1;; ++tries, pause *= 4) {
      try {
        return attempt(parse_url(url), to, limits, deadline);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unavailable) throw;
        if (tries >= limits.attempts || deadline.passed()) {
          throw Error(error.kind(), "{} ({})", error.what(), count_of(tries, "attempt"))
              .next("check the network and the server, then run the command again");
        }
      }
      sleep_for(pause);
    }
  });
}

std::string printable(std::string_view url) {
  std::string text(url);
  const size_t mark = text.find("://");
  if (mark == std::string::npos) return text;
  const size_t start = mark + 3;
  // A password that was not escaped may hold a slash, so after "USER:" everything up to the last @ is hidden.
  const size_t first = text.find_first_of(":/@", start);
  if (const size_t at = text.rfind('@'); at != std::string::npos && at >= start && text[first] != '/') {
    // A user with no password is a token.
    const size_t secret = text[first] == ':' ? first + 1 : start;
    text.replace(secret, at - secret, "***");
  }
  if (const size_t query = text.find('?', start); query != std::string::npos) text = text.substr(0, query) + "?***";
  return text;
}

std::string file_url_path(std::string_view url) {
  for (const std::string_view start : {"file:///", "file://localhost/"}) {
    if (url.starts_with(start)) return unescape(url.substr(start.size() - 1));
  }
  throw Error(ErrorKind::invalid, "{} does not name an absolute path on this host", printable(url))
      .next("write it as file:///PATH");
}

}  // namespace slipway::http

#include "adapters/http/download.h"

#include <fcntl.h>

#include <algorithm>

#include "adapters/http/message.h"
#include "adapters/http/outbound.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/version.h"

namespace slipway::http {
namespace {

constexpr int kMostRedirects = 10;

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

Response get(const Url& url, const Outbound& outbound, const BodySink& sink, Duration patience,
             const Deadline& deadline) {
  // Many proxies tunnel only to port 443, so a plain request is handed to the proxy whole.
  const std::optional<Url> proxy = url.tls ? std::nullopt : proxy_for(url, outbound);
  Stream stream(proxy ? connect_to_proxy(*proxy, patience) : connect_to(url, outbound, patience));
  if (url.tls) stream.start_client_tls(TlsContext::public_client(outbound.trusted), url.host, patience);
  stream.write(
      fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: slipway/{}\r\n{}{}Connection: close\r\n\r\n",
                  (proxy ? url.origin() : "") + url.target, url.authority, slipway_version(),
                  proxy ? proxy_authorization(*proxy) : "",
                  url.credentials.empty() ? "" : "Authorization: Basic " + to_base64(url.credentials) + "\r\n"),
      patience);
  Response response = read_response(stream, deadline, sink, patience);
  if (proxy && response.status == 407) throw proxy_refusal(*proxy, response.status);
  return response;
}

std::optional<std::string> attempt(Url url, const os::Path& to, const Outbound& outbound, const DownloadLimits& limits,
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
    const Response response = get(url, outbound, save, limits.patience, deadline);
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

std::optional<std::string> download(const std::string& url, const os::Path& to, const Outbound& outbound,
                                    const DownloadLimits& limits) {
  return with_context("cannot download " + printable(url), [&] {
    const Deadline deadline(limits.total);
    Duration pause = 250ms;
    for (int tries = 1;; ++tries, pause *= 4) {
      try {
        return attempt(parse_url(url), to, outbound, limits, deadline);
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

// http and https URLs, and reaching a server outside the cluster.
#pragma once

#include "adapters/os/fd.h"

namespace slipway::http {

struct Url {
  bool tls = false;
  std::string credentials;  // "USER:PASSWORD"
  std::string authority;    // "HOST" or "HOST:PORT", as written
  std::string host;
  int port = 0;
  std::string target;

  std::string origin() const { return (tls ? "https://" : "http://") + authority; }
};

// Throws an Error of kind `invalid`, which does not quote the text.
Url parse_url(std::string_view text);
std::string unescape(std::string_view text);
// Ready for TLS or for a request: through a tunnel if adapters/http/outbound.h names a proxy for it.
os::Fd connect_to(const Url& url, Duration patience);
// The same, but never through a spec's proxy.
os::Fd connect_by_environment(const Url& url, Duration patience);
os::Fd connect_to_proxy(const Url& proxy, Duration patience);

}  // namespace slipway::http

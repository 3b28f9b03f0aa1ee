// How this process, and the programs that fetch for it, reach servers outside the cluster.
#pragma once

#include <optional>

#include "adapters/http/url.h"
#include "adapters/os/fd.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "base/secret.h"

namespace slipway::http {

struct Outbound {
  // http://[USER:PASSWORD@]HOST:PORT, percent-encoded. Without one, HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply.
  Secret proxy_url;
  Strings no_proxy;
  std::string trusted;  // PEM certificates, beside the host's own
};

// Ready for TLS or for a request, and through a tunnel if there is a proxy for it.
os::Fd connect_to(const Url& url, const Outbound& outbound, Duration patience);
os::Fd connect_to_proxy(const Url& proxy, Duration patience);

// Nothing for a server that is reached directly.
std::optional<Url> proxy_for(const Url& url, const Outbound& outbound);
// By Go's rules for NO_PROXY, so that Slipway agrees with skopeo and containerd. Loopback is always direct.
bool is_direct(const Url& url, const Strings& no_proxy);
// The header line that a request to the proxy needs, or "".
std::string proxy_authorization(const Url& proxy);
Error proxy_refusal(const Url& proxy, int status);

// Where the host may keep its CA certificates, in the order to try.
Strings host_authority_files();

// The same settings as variables for a child. SSL_CERT_FILE, if it is among them, names a file made in `folder`.
StringMap outbound_environment(const Outbound& outbound, const os::Path& folder);

}  // namespace slipway::http

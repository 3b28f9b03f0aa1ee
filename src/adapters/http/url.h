// http and https URLs.
#pragma once

#include <string>
#include <string_view>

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

}  // namespace slipway::http

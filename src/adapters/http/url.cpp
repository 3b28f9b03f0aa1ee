#include "adapters/http/url.h"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>

#include "base/error.h"
#include "base/text.h"

namespace slipway::http {
namespace {

namespace urls = boost::urls;

constexpr urls::grammar::lut_chars kTargetCharacters = urls::pchars + '/' + '?';

Error invalid_url() { return {ErrorKind::invalid, "it is not a valid http or https URL"}; }

// Escapes all but the allowed characters, and leaves alone what is escaped already.
std::string escape_others(std::string_view text, const urls::grammar::lut_chars& allowed) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_escape = text[i] == '%' && urls::make_pct_string_view(text.substr(i, 3)).has_value();
    escaped += starts_escape ? "%" : urls::encode(text.substr(i, 1), allowed);
  }
  return escaped;
}

// People write an @ in a password, and servers redirect to a | or a letter beyond ASCII. Browsers take those, but RFC
// 3986 and Boost.URL do not, so this escapes them.
std::string strict_form(std::string_view text) {
  text = text.substr(0, text.find('#'));
  const size_t mark = text.find("://");
  if (mark == std::string_view::npos) throw invalid_url();
  const size_t start = mark + 3;
  const std::string_view authority = text.substr(start, text.find_first_of("/?", start) - start);
  const size_t at = authority.rfind('@');
  const bool has_userinfo = at != std::string_view::npos;
  const std::string_view server = has_userinfo ? authority.substr(at + 1) : authority;
  return std::string(text.substr(0, start)) +
         (has_userinfo ? escape_others(authority.substr(0, at), urls::pchars - '@') + "@" : "") +
         // With its dots, Boost 1.81 would take a name such as 10.0.0.1.nip.io for a malformed address.
         (server.starts_with('[') ? std::string(server) : urls::encode(server, urls::pchars - '.')) +
         escape_others(text.substr(start + authority.size()), kTargetCharacters);
}

}  // namespace

std::string unescape(std::string_view text) {
  const std::string strict = escape_others(text, kTargetCharacters);
  return urls::pct_string_view(strict).decode();
}

Url parse_url(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) throw invalid_url();
  const std::string strict = strict_form(text);
  const auto result = urls::parse_uri(strict);
  if (!result) throw invalid_url();
  const urls::url_view& parsed = *result;
  const bool tls = parsed.scheme_id() == urls::scheme::https;
  const int usual_port = tls ? 443 : 80;
  const int64_t port = parsed.has_port() ? parse_integer(parsed.port()).value_or(0) : usual_port;
  if (!tls && parsed.scheme_id() != urls::scheme::http) throw invalid_url();
  if (parsed.encoded_host_address().empty() || port < 1 || port > 65535) throw invalid_url();
  return {.tls = tls,
          .credentials = parsed.has_userinfo() ? parsed.user() + ":" + parsed.password() : "",
          .authority = parsed.host() + (parsed.has_port() ? ":" + std::string(parsed.port()) : ""),
          .host = parsed.host_address(),
          .port = static_cast<int>(port),
          .target = (parsed.encoded_path().empty() ? "/" : "") + std::string(parsed.encoded_target())};
}

}  // namespace slipway::http

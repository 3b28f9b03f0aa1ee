#include "adapters/http/outbound.h"

#include <algorithm>

#include "adapters/os/process.h"
#include "base/address.h"
#include "base/encoding.h"

namespace slipway::http {
namespace {

std::string variable(const char* name) {
  const std::string value = os::environment(name);
  return value.empty() ? os::environment(lower(name).c_str()) : value;
}

std::string proxy_text(const Outbound& outbound, bool tls) {
  if (!outbound.proxy_url.reveal().empty()) return outbound.proxy_url.reveal();
  const std::string text = variable(tls ? "HTTPS_PROXY" : "HTTP_PROXY");
  return text.empty() || contains(text, "://") ? text : "http://" + text;
}

Strings exceptions(const Outbound& outbound) {
  Strings entries = outbound.no_proxy;
  if (!outbound.proxy_url.reveal().empty()) return entries;
  for (const std::string& entry : split(variable("NO_PROXY"), ',')) {
    if (!trim(entry).empty()) entries.emplace_back(trim(entry));
  }
  return entries;
}

bool matches(std::string entry, const std::string& host, int port) {
  if (entry == "*") return true;
  const auto address = IpAddress::parse(host);
  if (const auto range = Cidr::parse(entry)) return address && range->contains(*address);
  if (const auto alone = IpAddress::parse(entry)) return alone == address;
  if (const auto endpoint = Endpoint::parse(entry)) return endpoint->address == address && endpoint->port == port;
  if (const size_t colon = entry.rfind(':'); colon != std::string::npos) {
    if (parse_integer(entry.substr(colon + 1)) != port) return false;
    entry.erase(colon);
  }
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (address || entry.empty()) return false;
  return entry.starts_with('.') ? host.ends_with(entry) : host == entry || host.ends_with("." + entry);
}

}  // namespace

bool is_direct(const Url& url, const Strings& no_proxy) {
  const std::string host = lower(url.host);
  const auto address = IpAddress::parse(host);
  if (host == "localhost" || (address && address->is_loopback())) return true;
  return std::ranges::any_of(no_proxy,
                             [&](const std::string& entry) { return matches(lower(trim(entry)), host, url.port); });
}

std::optional<Url> proxy_for(const Url& url, const Outbound& outbound) {
  const std::string text = proxy_text(outbound, url.tls);
  if (text.empty() || is_direct(url, exceptions(outbound))) return std::nullopt;
  try {
    if (Url proxy = parse_url(text); !proxy.tls) return proxy;
  } catch (const Error&) {
    // Refused below, without the text, which may hold a password.
  }
  const char* named = url.tls ? "HTTPS_PROXY" : "HTTP_PROXY";
  throw Error(ErrorKind::invalid, "{} is not a proxy's http URL",
              outbound.proxy_url.reveal().empty() ? named : "spec.httpProxy.url")
      .next("write it as http://HOST:PORT, which carries https too, and percent-encode any password");
}

std::string proxy_authorization(const Url& proxy) {
  return proxy.credentials.empty() ? "" : "Proxy-Authorization: Basic " + to_base64(proxy.credentials) + "\r\n";
}

Error proxy_refusal(const Url& proxy, int status) {
  if (status == 407 || status == 401) {
    return Error(ErrorKind::denied, "the proxy {} {} (HTTP {})", proxy.authority,
                 proxy.credentials.empty() ? "wants a user and password" : "refuses the user or password", status)
        .next("check the secret that spec.httpProxy.credentials names, or the URL in HTTPS_PROXY and HTTP_PROXY");
  }
  return Error(status >= 500 ? ErrorKind::unavailable : ErrorKind::denied, "the proxy {} answers HTTP {}",
               proxy.authority, status)
      .next("have the proxy allow that server and port, or list the server in spec.httpProxy.noProxy or NO_PROXY");
}

// The paths compiled into a static OpenSSL are those of the distribution that built it, so look for each one's.
Strings host_authority_files() {
  Strings files = {os::environment("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
                   "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
  std::erase_if(files, [](const std::string& file) { return file.empty() || !os::exists(file); });
  return files;
}

StringMap outbound_environment(const Outbound& outbound, const os::Path& folder) {
  StringMap environment;
  // Go reads the upper case first, and apt and curl only the lower.
  const auto set = [&](const char* name, const std::string& value) {
    if (!value.empty()) environment[name] = environment[lower(name)] = value;
  };
  set("HTTP_PROXY", proxy_text(outbound, false));
  set("HTTPS_PROXY", proxy_text(outbound, true));
  if (!environment.empty()) {
    Strings direct = exceptions(outbound);
    direct.insert(direct.end(), {"localhost", "127.0.0.1", "::1"});
    set("NO_PROXY", is_one_of("*", direct) ? "*" : join(direct, ","));
  }
  if (outbound.trusted.empty()) return environment;

  const Strings own = host_authority_files();
  const os::Path file = folder / "authorities.pem";
  os::write_file(file, (own.empty() ? "" : os::read_file(own.front()) + "\n") + outbound.trusted, 0644,
                 os::Durable::no);
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "CONDA_SSL_VERIFY"})
    environment[name] = file;
  return environment;
}

}  // namespace slipway::http

#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

constexpr int kDnsPort = 53;

Cidr to_range(const std::string& typed) {
  static const std::vector<std::pair<Cidr, std::string_view>> reserved = {
      {*Cidr::parse("127.0.0.0/8"), "loopback"},      {*Cidr::parse("::1/128"), "loopback"},
      {*Cidr::parse("169.254.0.0/16"), "link-local"}, {*Cidr::parse("fe80::/10"), "link-local"},
      {*Cidr::parse("224.0.0.0/4"), "multicast"},     {*Cidr::parse("ff00::/8"), "multicast"},
      {*Cidr::parse("0.0.0.0/8"), "unspecified"},     {*Cidr::parse("::ffff:0:0/96"), "IPv4-mapped"}};
  const auto range = Cidr::parse(typed);
  if (!range) {
    throw Error(ErrorKind::invalid, "{} is not a CIDR range; write ADDRESS/PREFIX, such as 10.244.0.0/16",
                in_quotes(typed));
  }
  if (*range != range->network()) {
    throw Error(ErrorKind::invalid, "{} has host bits set; did you mean {}?", typed, range->network().str());
  }
  for (const auto& [block, use] : reserved) {
    if (!range->overlaps(block)) continue;
    throw Error(ErrorKind::invalid,
                "{} overlaps the {} range {}; use a private range, within 10.0.0.0/8 or fd00::/8 say", range->str(),
                use, block.str());
  }
  return *range;
}

Binding range(Cidr& value) {
  return {.type = "CIDR",
          .set = [&value](const std::string& typed) { value = to_range(typed); },
          .get = [&value] { return value.str(); }};
}

Endpoint to_resolver(const std::string& typed) {
  if (const auto alone = IpAddress::parse(typed)) return {*alone, kDnsPort};
  if (const auto with_port = Endpoint::parse(typed)) return *with_port;
  throw Error(ErrorKind::invalid,
              "{} is not an IP address; write 192.0.2.53, 192.0.2.53:5353 or \"[2001:db8::53]:5353\"",
              in_quotes(typed));
}

bool is_url(std::string_view typed, std::string_view scheme) {
  if (!typed.starts_with(scheme) || typed.find_first_of(" \t\r\n") != std::string_view::npos) return false;
  return typed.size() > scheme.size() && typed[scheme.size()] != '/';
}

bool is_web_url(std::string_view typed) { return is_url(typed, "http://") || is_url(typed, "https://"); }

bool is_path(const std::string& typed) {
  return !contains(typed, "://") && typed.find_first_of("/.") != std::string::npos;
}

std::string to_plain_url(const std::string& typed) {
  if (!is_web_url(typed) || typed.find_first_of("\"\\") != std::string::npos)
    throw Error(ErrorKind::invalid, "{} is not a URL; start it with https:// or http://, and use no spaces or quotes",
                in_quotes(typed));
  const std::string server = split(typed, '/').at(2);
  if (contains(server, "@")) throw Error(ErrorKind::invalid, "this URL holds a user or a password; leave them out");
  canonical_host_and_port(server);
  return typed;
}

}  // namespace

Binding address(IpAddress& value) {
  const auto set = [&value](const std::string& typed) {
    const auto parsed = IpAddress::parse(typed);
    if (!parsed)
      throw Error(ErrorKind::invalid, "{} is not an IP address; write one such as 127.0.0.1", in_quotes(typed));
    value = *parsed;
  };
  return {.type = "IP address", .set = set, .get = [&value] { return value.str(); }};
}

Binding ranges(std::vector<Cidr>& values) { return non_empty(list(values, range)); }

Binding resolver(Endpoint& value) {
  return {.type = "address or address:port",
          .set = [&value](const std::string& typed) { value = to_resolver(typed); },
          .get = [&value] { return value.port == kDnsPort ? value.address.str() : value.str(); }};
}

Binding dns_name(std::string& value) {
  return checked_text(value, "DNS name", [](const std::string& typed) { return canonical_dns_name(typed); });
}

Binding subject_name(std::string& value) {
  return checked_text(value, "DNS name or IP address", [](const std::string& typed) {
    const std::string_view name = trim(typed);
    if (const auto parsed = IpAddress::parse(name)) return parsed->str();
    if (!name.empty() && name.find_first_not_of("0123456789.") == std::string_view::npos) {
      throw Error(ErrorKind::invalid, "{} is not an IP address; write four numbers from 0 to 255", in_quotes(typed));
    }
    return name.starts_with("*.") ? "*." + canonical_dns_name(name.substr(2)) : canonical_dns_name(name);
  });
}

Binding service_port(std::string& value) {
  return checked_text(value, "port name or number", [](const std::string& typed) {
    if (typed.empty()) return typed;
    if (!parse_integer(typed)) return canonical_name("port name", typed);
    int number = 0;
    port(number).set(typed);
    return typed;
  });
}

Binding asset_source(std::string& value) {
  Binding binding = checked_text(value, "text", [](const std::string& typed) {
    if (typed.empty() || typed == "upstream" || typed == "packages" || is_web_url(typed) || is_path(typed))
      return typed;
    throw Error(ErrorKind::invalid, "unknown source {}; {}", in_quotes(typed),
                suggest(typed, {"upstream", "packages", "an http(s) URL", "a bundle's path"}));
  });
  binding.locate = [&value](const std::string& folder) {
    if (is_path(value)) value = absolute_path(value, folder);
  };
  return binding;
}

std::string canonical_host_and_port(const std::string& typed) {
  const std::string text(trim(typed));
  if (contains(text, "/") || contains(text, "@"))
    throw Error(ErrorKind::invalid, "{} is not HOST or HOST:PORT; leave out any scheme, user or path",
                in_quotes(typed));
  if (const auto endpoint = Endpoint::parse(text)) return endpoint->str();
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (const auto alone = IpAddress::parse(bracketed ? text.substr(1, text.size() - 2) : text))
    return alone->family() == Family::ipv6 ? "[" + alone->str() + "]" : alone->str();
  const size_t colon = text.find(':');
  std::string name = canonical_dns_name(text.substr(0, colon));
  if (colon == std::string::npos) return name;
  int number = 0;
  port(number).set(text.substr(colon + 1));
  return fmt::format("{}:{}", name, number);
}

Binding host_and_port(std::string& value) { return checked_text(value, "host or host:port", canonical_host_and_port); }

Binding plain_url(std::string& value) { return checked_text(value, "URL", to_plain_url); }

Binding https_url(std::string& value) {
  return checked_text(value, "https URL", [](const std::string& typed) {
    if (typed.starts_with("https://")) return to_plain_url(typed);
    throw Error(ErrorKind::invalid, "{} is not an https URL; start it with https://", in_quotes(typed));
  });
}

Binding asset_url(std::string& value) {
  return checked_text(value, "URL", [](const std::string& typed) {
    if (typed.empty() || is_web_url(typed) || is_url(typed, "file:///")) return typed;
    throw Error(ErrorKind::invalid, "{} is not a URL; start it with https://, http:// or file:///, and use no spaces",
                in_quotes(typed));
  });
}

Binding sha256(std::string& value) {
  return checked_text(value, "64 hex digits", [](const std::string& typed) {
    if (typed.empty() || is_sha256_hex(lower(typed))) return lower(typed);
    throw Error(ErrorKind::invalid, "{} is not a SHA-256 digest; write the 64 hex digits that sha256sum prints",
                in_quotes(typed));
  });
}

}  // namespace slipway::spec

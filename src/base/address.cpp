#include "base/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace slipway {

std::string_view family_name(Family family) { return family == Family::ipv4 ? "IPv4" : "IPv6"; }

IpAddress IpAddress::from_bytes(std::string_view bytes) {
  IpAddress address = any(bytes.size() == 4 ? Family::ipv4 : Family::ipv6);
  std::ranges::copy(bytes.substr(0, 16), address.bytes_.begin());
  return address;
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  IpAddress address = any(contains(text, ":") ? Family::ipv6 : Family::ipv4);
  const int domain = address.family_ == Family::ipv4 ? AF_INET : AF_INET6;
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  if (inet_pton(domain, std::string(text).c_str(), address.bytes_.data()) != 1) return std::nullopt;
  return address;
}

IpAddress IpAddress::loopback(Family family) { return *parse(family == Family::ipv4 ? "127.0.0.1" : "::1"); }

IpAddress IpAddress::any(Family family) {
  IpAddress address;
  address.family_ = family;
  return address;
}

bool IpAddress::is_loopback() const { return family_ == Family::ipv4 ? bytes_[0] == 127 : *this == loopback(family_); }

IpAddress IpAddress::plus(uint64_t offset) const {
  IpAddress sum = *this;
  for (int i = bits() / 8 - 1; i >= 0; --i) {
    const unsigned digit = sum.bytes_[i] + (offset & 0xff);
    sum.bytes_[i] = digit & 0xff;
    offset = (offset >> 8) + (digit >> 8);
  }
  return sum;
}

IpAddress IpAddress::masked(int prefix) const {
  IpAddress result = *this;
  for (int i = 0; i < 16; ++i) result.bytes_[i] &= 0xff00 >> std::clamp(prefix - 8 * i, 0, 8);
  return result;
}

std::string IpAddress::str() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family_ == Family::ipv4 ? AF_INET : AF_INET6, bytes_.data(), text.data(), text.size());
}

std::optional<Cidr> Cidr::parse(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto address = IpAddress::parse(text.substr(0, slash));
  const auto prefix = parse_integer(text.substr(slash + 1));
  if (!address || !prefix || *prefix < 0 || *prefix > address->bits()) return std::nullopt;
  return Cidr{*address, static_cast<int>(*prefix)};
}

bool Cidr::contains(const IpAddress& other) const { return other.masked(prefix) == address.masked(prefix); }

std::string Cidr::str() const { return fmt::format("{}/{}", address.str(), prefix); }

std::optional<Endpoint> Endpoint::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto address = IpAddress::parse(host);
  const auto port = parse_integer(text.substr(colon + 1));
  if (!address || bracketed != (address->family() == Family::ipv6) || !port || *port < 1 || *port > 65535) {
    return std::nullopt;
  }
  return Endpoint{*address, static_cast<int>(*port)};
}

std::string Endpoint::str() const {
  if (address.family() == Family::ipv6) return fmt::format("[{}]:{}", address.str(), port);
  return fmt::format("{}:{}", address.str(), port);
}

}  // namespace slipway

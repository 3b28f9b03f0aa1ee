// IP addresses, ranges of them, and address-and-port pairs.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slipway {

enum class Family { ipv4, ipv6 };

// "IPv4" or "IPv6", as Kubernetes spells them.
std::string_view family_name(Family family);

class IpAddress {
 public:
  IpAddress() = default;
  // From 4 or 16 bytes in network order.
  static IpAddress from_bytes(std::string_view bytes);
  static std::optional<IpAddress> parse(std::string_view text);
  static IpAddress loopback(Family family = Family::ipv4);
  static IpAddress any(Family family);

  Family family() const { return family_; }
  int bits() const { return family_ == Family::ipv4 ? 32 : 128; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(bytes_.data()), size_t(bits() / 8)}; }
  bool is_loopback() const;
  bool is_unspecified() const { return *this == any(family_); }
  IpAddress plus(uint64_t offset) const;
  // With every bit after the first `prefix` cleared.
  IpAddress masked(int prefix) const;
  std::string str() const;
  auto operator<=>(const IpAddress&) const = default;

 private:
  Family family_ = Family::ipv4;
  std::array<uint8_t, 16> bytes_{};
};

// An address with a prefix length. It is a range when the address is the range's first: see network().
struct Cidr {
  IpAddress address;
  int prefix = 0;

  static std::optional<Cidr> parse(std::string_view text);
  Family family() const { return address.family(); }
  Cidr network() const { return {address.masked(prefix), prefix}; }
  bool contains(const IpAddress& other) const;
  bool overlaps(const Cidr& other) const { return contains(other.address) || other.contains(address); }
  std::string str() const;
  auto operator<=>(const Cidr&) const = default;
};

struct Endpoint {
  IpAddress address;
  int port = 0;

  // "192.0.2.1:53" or "[2001:db8::1]:53".
  static std::optional<Endpoint> parse(std::string_view text);
  std::string str() const;
  auto operator<=>(const Endpoint&) const = default;
};

// The first address or range of a family.
template <typename T>
std::optional<T> of_family(const std::vector<T>& values, Family family) {
  for (const T& value : values) {
    if (value.family() == family) return value;
  }
  return std::nullopt;
}

template <typename T>
std::vector<std::string> as_strings(const std::vector<T>& values) {
  std::vector<std::string> texts;
  for (const T& value : values) texts.push_back(value.str());
  return texts;
}

}  // namespace slipway

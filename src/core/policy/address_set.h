// A set of IP addresses of either family, kept as the fewest ranges.
#pragma once

#include "base/address.h"

namespace slipway::policy {

struct AddressRange {
  IpAddress first;
  IpAddress last;

  // "10.0.0.1", or "10.0.0.1-10.0.0.9", which is also how nftables writes one.
  std::string str() const;
  auto operator<=>(const AddressRange&) const = default;
};

class AddressSet {
 public:
  AddressSet() = default;
  // They may overlap, and be in any order.
  explicit AddressSet(std::vector<AddressRange> ranges);
  static AddressSet of_block(const Cidr& block, const std::vector<Cidr>& except);
  // Ranges with spaces between.
  static std::optional<AddressSet> parse(std::string_view text);

  // In order. None touches the next.
  const std::vector<AddressRange>& ranges() const { return ranges_; }
  bool contains(const IpAddress& address) const;
  std::string str() const;
  auto operator<=>(const AddressSet&) const = default;

 private:
  std::vector<AddressRange> ranges_;
};

}  // namespace slipway::policy

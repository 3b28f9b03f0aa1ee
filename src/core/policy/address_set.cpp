#include "core/policy/address_set.h"

#include <algorithm>

#include "base/text.h"

namespace slipway::policy {
namespace {

IpAddress complement(const IpAddress& address) {
  std::string bytes(address.bytes());
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  return IpAddress::from_bytes(bytes);
}

IpAddress before(const IpAddress& address) { return complement(complement(address).plus(1)); }

AddressRange range_of(const Cidr& block) {
  return {block.address.masked(block.prefix), complement(complement(block.address).masked(block.prefix))};
}

}  // namespace

std::string AddressRange::str() const { return first == last ? first.str() : first.str() + "-" + last.str(); }

AddressSet::AddressSet(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::first);
  for (const AddressRange& range : ranges) {
    if (!ranges_.empty() && (range.first <= ranges_.back().last || range.first == ranges_.back().last.plus(1))) {
      ranges_.back().last = std::max(ranges_.back().last, range.last);
    } else {
      ranges_.push_back(range);
    }
  }
}

AddressSet AddressSet::of_block(const Cidr& block, const std::vector<Cidr>& except) {
  std::vector<AddressRange> holes;
  for (const Cidr& hole : except) {
    if (hole.overlaps(block.network())) holes.push_back(range_of(hole));
  }
  AddressSet set;
  AddressRange rest = range_of(block);
  const AddressSet merged(std::move(holes));
  for (const AddressRange& hole : merged.ranges_) {
    if (rest.first < hole.first) set.ranges_.push_back({rest.first, before(hole.first)});
    if (hole.last >= rest.last) return set;
    rest.first = hole.last.plus(1);
  }
  set.ranges_.push_back(rest);
  return set;
}

std::optional<AddressSet> AddressSet::parse(std::string_view text) {
  std::vector<AddressRange> ranges;
  for (const std::string& word : words(text)) {
    const Strings ends = split(word, '-');
    const auto first = IpAddress::parse(ends.front());
    const auto last = IpAddress::parse(ends.back());
    if (ends.size() > 2 || !first || !last || first->family() != last->family() || *last < *first) return std::nullopt;
    ranges.push_back({*first, *last});
  }
  return AddressSet(std::move(ranges));
}

bool AddressSet::contains(const IpAddress& address) const {
  const auto range = std::ranges::lower_bound(ranges_, address, {}, &AddressRange::last);
  return range != ranges_.end() && range->first <= address;
}

std::string AddressSet::str() const { return join(as_strings(ranges_), " "); }

}  // namespace slipway::policy

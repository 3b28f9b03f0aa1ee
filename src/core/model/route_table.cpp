#include "core/model/route_table.h"

#include "base/text.h"

namespace slipway {

std::optional<NodeRoute> NodeRoute::parse(std::string_view text) {
  NodeRoute route;
  for (const std::string& word : words(text)) {
    if (const auto cidr = Cidr::parse(word)) route.pod_cidrs.push_back(cidr->network());
    if (const auto address = IpAddress::parse(word)) route.addresses.push_back(*address);
  }
  if (route.addresses.empty() || route.pod_cidrs.empty()) return std::nullopt;
  return route;
}

std::string NodeRoute::str() const { return join(as_strings(addresses), " ") + " " + join(as_strings(pod_cidrs), " "); }

std::string route_shard(std::string_view node) {
  // FNV-1a, because stewards of different releases must agree.
  uint32_t hash = 2166136261U;
  for (const unsigned char byte : node) hash = (hash ^ byte) * 16777619U;
  return "routes-" + std::to_string(hash % 32);
}

}  // namespace slipway

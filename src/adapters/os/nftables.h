// Looking at nftables through netlink, which is cheap enough to do every few seconds. Running nft is not.
#pragma once

#include <string>

#include "base/address.h"

namespace slipway::os {

// The kernel's NFPROTO_ numbers, whose header cannot be included beside the C library's.
enum class NftFamily : uint8_t { inet = 1, ip = 2, bridge = 7, ip6 = 10 };

// 0 also when there is no such table or chain.
int count_nft_rules(NftFamily family, const std::string& table, const std::string& chain);
int count_nft_rules(Family family, const std::string& table, const std::string& chain);

// Whether the host's iptables keeps its rules in nftables, as the tables "nat", "filter" and so on.
bool iptables_uses_nftables();

}  // namespace slipway::os

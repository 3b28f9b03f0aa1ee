// zstd, for what fits in memory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slipway::protocol {

std::string compress(std::string_view bytes);
// Nothing if it is damaged, or would be larger than `limit`.
std::optional<std::string> decompress(std::string_view packed, size_t limit);

}  // namespace slipway::protocol

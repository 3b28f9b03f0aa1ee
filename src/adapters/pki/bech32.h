// Bech32 (BIP 173), in which age writes its keys. For this folder only.
#pragma once

#include <optional>
#include <string>

namespace slipway::pki {

// In lower case.
std::string to_bech32(const std::string& prefix, std::string_view bytes);
// Nothing unless it has that prefix and its checksum holds.
std::optional<std::string> from_bech32(const std::string& prefix, const std::string& text);

}  // namespace slipway::pki

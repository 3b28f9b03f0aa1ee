// ECDSA P-256 keys, as PEM.
#pragma once

#include <string>
#include <string_view>

#include "base/secret.h"

namespace slipway::pki {

Secret new_key();
// The "PRIVATE KEY" form, which is the only one that Java reads.
Secret as_pkcs8(const Secret& key);
std::string public_key(const Secret& key);

// Signatures are in base64.
std::string sign(const Secret& key, std::string_view message);
bool verify(const std::string& public_key, std::string_view message, const std::string& signature);

}  // namespace slipway::pki

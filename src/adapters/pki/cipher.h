// Symmetric cryptography, on raw bytes: HMAC-SHA-256, scrypt and AES-256-GCM.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/secret.h"

namespace slipway::pki {

constexpr size_t kCipherKeySize = 32;

std::string hmac_sha256(std::string_view key, std::string_view message);

// scrypt with N = 2^cost, r = 8 and p = 1, which takes 2^cost KiB of memory.
Secret derive_key(const Secret& passphrase, std::string_view salt, int cost);

// A random nonce, the ciphertext and the tag. `context` is authenticated but not included.
std::string seal(const Secret& key, std::string_view context, std::string_view plain);
// Nothing if the key or the context is another, or the bytes have been changed.
std::optional<std::string> unseal(const Secret& key, std::string_view context, std::string_view sealed);

}  // namespace slipway::pki

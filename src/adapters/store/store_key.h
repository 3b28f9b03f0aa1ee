// The passphrase or key file that a cluster's secrets are encrypted with.
#pragma once

#include <optional>

#include "base/secret.h"

namespace slipway::store {

// scrypt then takes 1 GiB. A damaged file must not ask for more.
constexpr int kHighestCost = 20;

struct StoreKey {
  Secret text;
  std::string origin;  // for messages: "the passphrase in SLIPWAY_PASSPHRASE"
  int cost = 17;       // scrypt's, when something is newly encrypted with it
};

// From PREFIX + "PASSPHRASE" or PREFIX + "KEY_FILE". Throws if both are set, or one is set to nothing usable.
std::optional<StoreKey> key_from_environment(const std::string& prefix = "SLIPWAY_");

// Throws if it is too short to encrypt with.
void check_strength(const StoreKey& key);

// For a text that outlives a cluster's keyring, or comes before it: each has its own salt. The second gives nothing for
// another key or another context.
std::string seal_with(const StoreKey& key, std::string_view context, std::string_view plain);
std::optional<std::string> unseal_with(const StoreKey& key, std::string_view context, const std::string& sealed);

}  // namespace slipway::store

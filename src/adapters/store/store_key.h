// The passphrase or key file that a cluster's secrets are encrypted with.
#pragma once

#include <optional>

#include "base/secret.h"

namespace slipway::store {

struct StoreKey {
  Secret text;
  std::string origin;  // for messages: "the passphrase in SLIPWAY_PASSPHRASE"
  int cost = 17;       // scrypt's, when something is newly encrypted with it
};

// From PREFIX + "PASSPHRASE" or PREFIX + "KEY_FILE". Throws if both are set, or one is set to nothing usable.
std::optional<StoreKey> key_from_environment(const std::string& prefix = "SLIPWAY_");

// Throws if it is too short to encrypt with.
void check_strength(const StoreKey& key);

}  // namespace slipway::store

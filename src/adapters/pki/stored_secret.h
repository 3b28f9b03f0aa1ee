// Reading a Secret as an apiserver stores it in etcd.
#pragma once

#include "core/model/keys.h"

namespace slipway::pki {

// Throws an Error of kind `invalid` if none of the keys opens it.
std::string decrypt_stored_secret(const std::vector<EncryptionKey>& keys, const std::string& stored);

}  // namespace slipway::pki

// What --key-file names.
#pragma once

#include "base/secret.h"

namespace slipway::app {

// The file has what `backup key` printed, or is the private half of one of authorizedKeys. ssh-keygen reads the latter,
// and asks for its passphrase.
Secret read_backup_key(const std::string& file);

}  // namespace slipway::app

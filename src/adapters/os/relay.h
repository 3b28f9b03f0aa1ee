// Carrying one byte stream both ways between descriptors.
#pragma once

#include "adapters/os/fd.h"

namespace slipway::os {

// Copies `in` to the socket and the socket to `out`, until the socket's other end has no more to say.
void relay(int in, int out, const Fd& socket, const std::stop_token& stop = {});

}  // namespace slipway::os

// The two ends of `slipway check`'s traffic, as they run inside pods.
#pragma once

#include <string>

#include "base/address.h"

namespace slipway::pod {

// Echoes UDP and TCP on `port` until the process is ended.
[[noreturn]] void serve(int port);

// Each throws with the reason when it fails.
void send_full_size_datagram(const Endpoint& peer);
void send_stream(const Endpoint& peer);
void connect(const Endpoint& peer);
// Asks the pod's own name server, and expects `address` among the answers.
void resolve(const std::string& name, const IpAddress& address);

}  // namespace slipway::pod

// The agent's side of its API.
#pragma once

#include "adapters/http/server.h"
#include "node/agent/agent.h"

namespace slipway::agent {

http::Service service_of(Agent& agent);

}  // namespace slipway::agent

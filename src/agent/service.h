// The agent's side of its API.
#pragma once

#include "agent/agent.h"
#include "http/server.h"

namespace slipway::agent {

http::Service service_of(Agent& agent);

}  // namespace slipway::agent

// What several routes of the native API give.
#pragma once

#include "frontends/server/call.h"

namespace slipway::server {

// creating, updating, deleting, ready or failed.
std::string state_of(const Entry& entry);
Json operation_json(const Operation& operation, const std::string& cluster_id, const std::string& cluster_name);
http::Response accepted(const OperationLog& logged);

}  // namespace slipway::server

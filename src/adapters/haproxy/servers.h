// What HAProxy says of its servers, and the rule for closing a failed one's connections.
#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace slipway::haproxy {

struct ServerState {
  std::string status;      // "UP", "UP 1/2" (failing), "DOWN", "DOWN 1/2" (recovering), "NOLB", "MAINT", "no check"
  std::string last_check;  // "L7OK", "L6TOUT", ...
  int64_t seconds_in_status = 0;
  int64_t connections = 0;
};

// By server name.
using Servers = std::map<std::string, ServerState>;

// The reply to "show stat", by backend name.
std::map<std::string, Servers> parse_stats(std::string_view csv);

// Whether clients have somewhere better to go. A server that has only just come back does not count: after an overload
// that failed them all, the others are about to come back too.
bool has_steady_server(const Servers& servers);

}  // namespace slipway::haproxy

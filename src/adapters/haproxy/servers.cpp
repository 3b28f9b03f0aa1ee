#include "adapters/haproxy/servers.h"

#include <algorithm>

namespace slipway::haproxy {

std::map<std::string, Servers> parse_stats(std::string_view csv) {
  std::map<std::string, Servers> backends;
  const Strings lines = split(csv, '\n');
  const Strings header = split(lines.front(), ',');
  for (size_t i = 1; i < lines.size(); ++i) {
    const Strings row = split(lines[i], ',');
    // The columns read here all come before the first one that can hold a quoted comma.
    const auto column = [&](std::string_view name) {
      const size_t index = std::ranges::find(header, name) - header.begin();
      return index < row.size() ? row[index] : "";
    };
    if (row.size() < 2) continue;
    backends[row[0]][row[1]] = {column("status"), column("check_status"), parse_integer(column("lastchg")).value_or(0),
                                parse_integer(column("scur")).value_or(0)};
  }
  return backends;
}

bool has_steady_server(const Servers& servers) {
  return std::ranges::any_of(servers, [](const auto& entry) {
    const ServerState& server = entry.second;
    return server.status == "UP" && server.last_check.ends_with("OK") && server.seconds_in_status >= 2;
  });
}

}  // namespace slipway::haproxy

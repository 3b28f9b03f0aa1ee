// Asking one DNS server one question, to see whether it answers.
#pragma once

#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"

namespace slipway::os {

// The addresses of a family that `server` gives for `name`. Throws if it does not answer, or answers with an error.
// After each `again` of silence it also asks from another port, and the first reply to any of them counts.
std::vector<IpAddress> query_dns(const Endpoint& server, const std::string& name, Family family,
                                 const Deadline& deadline, Duration again = 1h);

// The name servers that the text of a resolv.conf lists.
std::vector<IpAddress> name_servers(std::string_view resolv_conf);

}  // namespace slipway::os

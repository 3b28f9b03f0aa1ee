// `slipway serve`.
#pragma once

#include "adapters/store/location.h"
#include "frontends/server/config.h"

namespace slipway::server {

// Until SIGTERM or SIGINT. `listening` is told the URL once requests are answered.
void serve(const Config& config, const store::Location& root, const std::optional<Secret>& admin_token,
           const std::function<void(const std::string& url)>& listening);

}  // namespace slipway::server

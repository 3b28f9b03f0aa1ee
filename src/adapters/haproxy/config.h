// HAProxy's configuration file, and the words for one server that its socket takes too.
#pragma once

#include "adapters/os/files.h"
#include "core/model/proxy.h"

namespace slipway::haproxy {

struct Paths {
  os::Path config;
  os::Path socket;
  os::Path events;  // a datagram socket that HAProxy logs to
  os::Path saved;   // the backends as last known
};

// Each frontend has two backends with the same servers: NAME, which is checked, and NAME.any, which is not.
enum class Pool { checked, any };

std::string backend_name(const Frontend& frontend, Pool pool);
std::string server_name(const Endpoint& server);
// What follows the server's name.
std::string server_settings(const Frontend& frontend, Pool pool, const Endpoint& server);

std::string config_text(const ProxyConfig& config, const Paths& paths);

}  // namespace slipway::haproxy

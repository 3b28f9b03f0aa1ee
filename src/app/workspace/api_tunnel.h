// Where a program on this host finds the cluster's API, while this lives.
#pragma once

#include <thread>

#include "app/workspace/workspace.h"

namespace slipway::app {

// For hosts it is a loopback port that leads through SSH, so that nothing else need be reachable.
class ApiTunnel {
 public:
  explicit ApiTunnel(Workspace& workspace);

  const std::string& url() const { return url_; }
  bool is_tunnel() const { return server_.joinable(); }

 private:
  std::string url_;
  std::jthread server_;
};

}  // namespace slipway::app

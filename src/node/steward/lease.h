// The Lease that says which controller's agent is the steward.
#pragma once

#include "adapters/kube/client.h"

namespace slipway::steward {

constexpr Duration kLeaseDuration = 15s;

class Lease {
 public:
  Lease(kube::Client& client, std::string holder) : client_(client), holder_(std::move(holder)) {}

  // Takes or renews it if it is free, ours or expired. Returns whether it is now ours.
  bool hold();

 private:
  kube::Client& client_;
  std::string holder_;
  // Expiry is judged by how long we have seen it unchanged, so no two clocks have to agree.
  std::string seen_version_;
  SteadyClock::time_point seen_since_;
};

}  // namespace slipway::steward

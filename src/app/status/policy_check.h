// The part of `check` that shows a NetworkPolicy stopping a new pod's first connection. For this folder only.
#pragma once

#include <map>

#include "adapters/kube/client.h"

namespace slipway::app {

struct PolicyCheck {
  std::string run;                          // names its objects
  std::string image;                        // the probe's
  std::map<std::string, Endpoint> servers;  // by node: a pod there that takes connections
  Duration patience;
};

// Returns what is wrong, for each node where something is. It deletes what it made.
StringMap check_policy(kube::Client& client, const PolicyCheck& check);

}  // namespace slipway::app

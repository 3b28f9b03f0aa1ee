// What a node finds when it uses the cluster as one of its pods would.
#pragma once

#include <string>

#include "base/text.h"

namespace slipway {

// Each member says why that check failed, and is empty if it passed.
struct ProbeResult {
  std::string api;       // a ready apiserver, through the node's HAProxy
  std::string dns;       // a name, through the DNS Service
  std::string service;   // a new connection to the Service default/kubernetes
  StringMap components;  // those that fail their own health checks, by name
};

}  // namespace slipway

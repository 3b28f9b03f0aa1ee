// The Kubernetes API, as the engine uses it.
#pragma once

#include "model/observed.h"

namespace slipway::ports {

class Kubernetes {
 public:
  virtual ~Kubernetes() = default;

  // Throws unless an apiserver is ready.
  virtual void check_ready() = 0;
  // Server-side apply of one object, given as JSON.
  virtual void apply(const std::string& manifest) = 0;
  virtual std::map<std::string, KubeNode> nodes() = 0;
  // Why CoreDNS's pods are not serving, in their own words where they have any. Empty if nothing is plainly broken.
  virtual std::string dns_failure() = 0;
};

}  // namespace slipway::ports

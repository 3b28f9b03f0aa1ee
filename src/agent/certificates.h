// Gets this node the certificates that its config lists, and new ones before they expire.
#pragma once

#include "agent/issuer.h"
#include "base/chores.h"
#include "haproxy/balancer.h"

namespace slipway::agent {

// A controller serves itself from `own`. A worker, for which that is null, asks the balancer's controllers in turn.
struct Issuers {
  const Issuer* own;
  const haproxy::Balancer& balancer;
};

// `issued` is called after files have changed.
void keep_certificates(Chore& chore, const NodeConfig& config, const Issuers& issuers,
                       const std::function<void()>& issued);

}  // namespace slipway::agent

// Gets this node the certificates that its config lists, and new ones before they expire.
#pragma once

#include "adapters/haproxy/balancer.h"
#include "base/background_tasks.h"
#include "node/agent/issuer.h"

namespace slipway::agent {

// A controller serves itself from `own`. A worker, for which that is null, asks the balancer's controllers in turn.
struct Issuers {
  const Issuer* own;
  const haproxy::Balancer& balancer;
};

// `in_order` is called each time that all are found to be as the config asks, with whether any file has changed.
void keep_certificates(BackgroundTask& task, const NodeConfig& config, const Issuers& issuers,
                       const std::function<void(bool changed)>& in_order);

// Whether the one on disk was made for this config, by the authority that issues now.
bool is_as_asked(const NodeConfig& config, const CertificateProfile& profile);

// It changes when the certificate is replaced too late for a Kubernetes client to notice by itself.
std::string restart_mark(const std::string& certificate);

}  // namespace slipway::agent

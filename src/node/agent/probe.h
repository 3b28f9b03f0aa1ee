// The node's own check that it reaches the API, DNS and a Service. Its cost does not depend on the cluster's size.
#pragma once

#include <mutex>
#include <optional>

#include "base/background_tasks.h"
#include "base/guarded.h"
#include "core/model/node_config.h"
#include "core/model/probe.h"

namespace slipway::agent {

// Any thread may call it.
class Probe {
 public:
  explicit Probe(const NodeConfig& config) : config_(config) {}

  // Probes periodically until the task is stopped.
  void run(BackgroundTask& task);
  // The result of a round that began after this call did. Callers that wait together share one round.
  ProbeResult fresh(const std::stop_token& stop = {});
  // Empty until the first round has ended.
  std::optional<ProbeResult> latest() const { return latest_.get(); }

 private:
  void probe_services(ProbeResult& result, const std::stop_token& stop);

  const NodeConfig& config_;
  std::timed_mutex probing_;
  SteadyClock::time_point began_;
  // DNS gives it. It is remembered so that a DNS outage can be told from dead Services.
  std::optional<IpAddress> api_service_;
  Guarded<std::optional<ProbeResult>> latest_;
};

}  // namespace slipway::agent

// A node's state in Prometheus' text format.
#pragma once

#include "core/model/observed.h"
#include "core/model/probe.h"

namespace slipway::agent {

std::string metrics_text(const NodeConfig& config, const NodeStatus& status, const Vitals& vitals,
                         const std::optional<ProbeResult>& probe);

}  // namespace slipway::agent

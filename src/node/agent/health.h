// Asking this node's components whether they work.
#pragma once

#include "core/model/observed.h"

namespace slipway::agent {

// Each throws an Error of kind `unavailable` that says what does not.
void check_health(const NodeConfig& config, const NodeStatus& status, const Strings& components);
void check_dns(const NodeConfig& config);
void check_url(const std::string& url, const Deadline& deadline);
// Asks the cluster's DNS for the address of the Service default/kubernetes.
IpAddress resolve_api_service(const NodeConfig& config, const Deadline& deadline);

// The APIs that this node's apiserver has served since it started and that a later minor removes, with that minor.
StringMap doomed_apis(const NodeConfig& config);

}  // namespace slipway::agent

// What one HAProxy balances.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "core/model/spec.h"

namespace slipway {

struct HealthCheck {
  std::string path;  // asked over HTTPS; empty to only connect
  std::string certificate_file;
  Duration interval = 500ms;
  bool tls12 = false;  // resuming a TLS 1.2 session costs both ends a third of what 1.3 does
  bool operator==(const HealthCheck&) const = default;
};

struct Frontend {
  std::string name;
  Strings binds;  // in HAProxy's syntax
  HealthCheck check;
  std::vector<Endpoint> backends;            // to begin with
  std::optional<Endpoint> preferred;         // takes every connection while it is healthy
  std::optional<DiscoveredService> service;  // where its backends come from; the controllers when absent
  bool operator==(const Frontend&) const = default;
};

struct ProxyConfig {
  HaproxySpec limits;
  std::vector<Frontend> frontends;
  bool operator==(const ProxyConfig&) const = default;
};

}  // namespace slipway

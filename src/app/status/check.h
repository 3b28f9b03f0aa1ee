// Proves a cluster with real traffic, from a probe pod on every node.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

struct CheckResult {
  std::string name;  // pods, logs, exec, pod-to-pod, service, dns or policy
  bool ok = true;
  std::string detail;  // what was proven, or each failure
};

// `patience` bounds the wait for the pods to start, and that for their Service. They are removed afterwards.
std::vector<CheckResult> check_cluster(Workspace& workspace, Duration patience);

}  // namespace slipway::app

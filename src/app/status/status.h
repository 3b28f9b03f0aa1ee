// How a cluster is. It needs neither the lock nor the keys, and works with the API down.
#pragma once

#include "app/workspace/workspace.h"
#include "core/care/health.h"

namespace slipway::app {

struct NodeReport {
  std::string name;
  std::string group;
  Role role = Role::worker;
  std::string address;
  bool running = false;
  bool ready = false;
  std::vector<ComponentStatus> components;
  bool cordoned = false;
  std::vector<Taint> taints;
};

struct StatusReport {
  std::string name;
  int revision = 0;
  std::string api;
  care::HealthVerdict verdict;
  std::vector<NodeReport> nodes;
  std::vector<EtcdMember> etcd;
  bool paused = false;
  std::optional<std::string> lock_holder;
  std::string api_error;  // empty if the API answered
  std::optional<WallClock::time_point> last_backup;
};

struct StatusOptions {
  // How long to keep looking while every finding is one that may pass by itself. The steward reports every 5 s.
  Duration patience = 6s;
  bool shares_store = false;  // with other clusters, so commands need -c
};

StatusReport cluster_status(Workspace& workspace, const StatusOptions& options = {});

struct Summary {
  std::string name;
  std::string kubernetes;
  size_t nodes = 0;
  std::string state;  // running, degraded, stopped, incomplete, damaged, or unknown (unless local, or without root)
  std::string api;
};

// Asks no agent, so it is quick.
Summary cluster_summary(Workspace& workspace);

}  // namespace slipway::app

// How a cluster is. It needs neither the lock nor the keys, and works with the API down.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

struct NodeReport {
  std::string name;
  std::string group;
  Role role = Role::worker;
  std::string address;
  bool running = false;
  bool ready = false;
  std::vector<ComponentStatus> components;
};

struct StatusReport {
  std::string name;
  int revision = 0;
  std::string api;
  bool healthy = true;
  Strings warnings;
  std::vector<NodeReport> nodes;
  std::vector<EtcdMember> etcd;
  bool paused = false;
};

StatusReport cluster_status(Workspace& workspace);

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

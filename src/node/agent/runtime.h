// The loops that make one NodeConfig true. A new config gets a new Runtime; the processes carry on across the change.
#pragma once

#include "adapters/haproxy/balancer.h"
#include "adapters/supervisor/supervisor.h"
#include "node/agent/gates.h"
#include "node/agent/issuer.h"
#include "node/agent/network_policy.h"
#include "node/agent/pod_network.h"
#include "node/agent/probe.h"

namespace slipway::agent {

// More work for a controller's agent, which lasts until it is stopped.
using ControllerWork = std::function<void(BackgroundTask&, const NodeConfig&)>;

class Runtime {
 public:
  // Writes the config's files, and starts the loops. `wake` is raised when a waiting component may be able to start.
  Runtime(NodeConfig config, os::Event& wake, const ControllerWork& controller_work);

  const NodeConfig& config() const { return config_; }
  // Null on a worker.
  const Issuer* issuer() const { return issuer_ ? &*issuer_ : nullptr; }
  // For current_jobs(). Their obstacles refer to this object.
  const std::vector<supervisor::Job>& jobs() const { return jobs_; }
  Strings problems() const { return tasks_.problems(); }
  Strings drift() const;
  Vitals vitals() const;
  Probe& probe() const { return probe_; }
  // What of the config's files and sysctls could not be written.
  const Strings& failures() const { return failures_; }
  // Tries it beside those that are known, until the API gives the true list.
  void add_controller(const IpAddress& address) const;

 private:
  void tend_images(BackgroundTask& task);
  void start_policy_tasks();
  void start_repairs(os::Event& wake);
  void start_controller_tasks(os::Event& wake, const ControllerWork& controller_work);
  supervisor::Job job_for(const Component& component) const;
  std::string obstacle(const Component& component) const;

  const NodeConfig config_;
  const Strings failures_;
  std::optional<Issuer> issuer_;
  Gates gates_;
  mutable haproxy::Balancer balancer_;  // it has its own lock
  PodRoutes routes_;
  PolicyEnforcer policies_;
  std::vector<supervisor::Job> jobs_;
  const Deadline patience_for_certificates_ = 30s;
  std::atomic<bool> has_certificates_ = false;
  std::atomic<bool> has_metadata_guard_ = false;
  Guarded<std::optional<EtcdSpace>> etcd_space_;
  mutable Probe probe_{config_};  // it has its own lock
  BackgroundTasks tasks_;
};

// A config's jobs with what has happened since it was loaded: restarts that are due, a restore, etcd's first start.
std::vector<supervisor::Job> current_jobs(const NodeConfig& config, std::vector<supervisor::Job> jobs);

}  // namespace slipway::agent

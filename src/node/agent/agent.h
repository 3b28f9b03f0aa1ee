// The process on every node that makes the node match its NodeConfig, and answers for it.
#pragma once

#include <memory>

#include "base/guarded.h"
#include "node/agent/runtime.h"

namespace slipway::agent {

class Agent {
 public:
  Agent(Enrolment enrolment, ControllerWork controller_work);

  // Supervises until a stop is requested, or until it retires. The components are left running.
  os::Path run(const std::stop_token& stop);

  // These are for the API's threads.
  const Enrolment& enrolment() const { return enrolment_; }
  NodeStatus status() const;
  // Null until the node has a config that it could act on.
  std::shared_ptr<const Runtime> runtime() const { return runtime_.get(); }
  NodeState state();
  // Each returns once the status reflects the new config.
  void configure(const protocol::Delivery& delivery);
  void revert();
  void wake() { wake_.raise(); }
  // Ends run(), which then returns that program.
  void retire_for(const os::Path& successor);

 private:
  void reload();
  // On a thread of its own, since ending a runtime's loops may take long and starting the next may fail.
  void load_configs(const std::stop_token& stop);
  void replace_runtime();
  void reconcile(supervisor::Supervisor& supervisor);

  const Enrolment enrolment_;
  const ControllerWork controller_work_;
  os::Event wake_;
  std::mutex configuring_;
  std::atomic<int> delivered_ = 1;  // counts configs, starting with the one on disk
  os::Event delivery_;
  std::atomic<int> loaded_ = 0;
  Guarded<std::string> load_failure_;
  // For the supervising thread: what it keeps running while there is no runtime.
  std::weak_ptr<const Runtime> followed_;
  NodeConfig last_config_;
  std::vector<supervisor::Job> last_jobs_;
  std::atomic<int> reported_ = 0;
  Guarded<NodeStatus> status_;
  Guarded<os::Path> successor_;
  Guarded<std::shared_ptr<const Runtime>> runtime_;
};

// Waits to be enrolled, then supervises and serves until SIGTERM or SIGINT.
void run_agent(const ControllerWork& controller_work);

}  // namespace slipway::agent

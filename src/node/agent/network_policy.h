// Enforces NetworkPolicy for this node's pods, by the rules that the steward publishes.
#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "adapters/os/fd.h"
#include "base/background_tasks.h"
#include "base/guarded.h"
#include "core/model/layout.h"
#include "core/model/node_config.h"
#include "core/policy/node_rules.h"

namespace slipway::agent {

// The files by which the agent and its CNI plugin talk, so that neither needs the other while there is no policy.
namespace policy_files {
// The rules as last published. It is there just while the cluster is known to have a policy.
inline const std::string kRules = layout::kData + "/network-policy.zst";
// The plugin's own record of each pod, in the form of libcni's, which comes too late.
inline const std::string kArrivals = layout::kRun + "/attachments";
// policy::Standings, by the rules that are in the kernel.
inline const std::string kStandings = layout::kRun + "/standings.json";
}  // namespace policy_files

class PolicyEnforcer {
 public:
  // Starts from the rules that were saved. `wake` is raised once those are in the kernel.
  PolicyEnforcer(const NodeConfig& config, os::Event& wake);

  bool is_loading() const { return is_loading_; }

  // Three loops. Only the first and the last need the API.
  void follow(BackgroundTask& task);
  void enforce(BackgroundTask& task, const std::function<void()>& on_flush);
  void report(BackgroundTask& task);

 private:
  struct Received {
    policy::NodeRules rules;
    std::string packed;
  };
  // What is in the kernel.
  struct Enforced {
    std::shared_ptr<const Received> received;
    policy::Attachments attachments;
  };

  void stop_enforcing();

  const NodeConfig& config_;
  os::Event& wake_;
  Guarded<std::shared_ptr<const Received>> received_;  // null while no policy is known of
  std::atomic<bool> has_last_policy_gone_ = false;
  Guarded<std::set<std::string>> open_namespaces_;  // of pods that the steward does not list; those with no policy
  os::Event to_enforce_;
  Guarded<Enforced> enforced_;
  os::Event to_report_;
  std::atomic<bool> has_reports_to_withdraw_ = false;
  std::atomic<bool> is_loading_ = false;
};

}  // namespace slipway::agent

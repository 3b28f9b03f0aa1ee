// What the server last found of one cluster's health. Every API reads it from here.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "app/status/status.h"

namespace slipway::server {

struct Health {
  std::string state = "unknown";  // or healthy, or unhealthy
  std::shared_ptr<const care::HealthVerdict> verdict = std::make_shared<care::HealthVerdict>();
  std::string fault;  // the cause of the verdict's first, if it has any
  std::string api;    // "ok", or why not
  std::map<std::string, bool> ready;
  std::string judged;  // when the observations behind all of the above began
  Strings holds;
  std::string checked;  // when the cluster was last looked at, for its health or for healing and scaling
};

// Any thread may call it.
class HealthRecord {
 public:
  // A healthy verdict that has not been renewed in time reads as unknown.
  Health get() const;
  // Does what `slipway status` does, and keeps the verdict. A failure is kept as a fault, and thrown again.
  app::StatusReport judge(app::Workspace& workspace, Duration patience);
  void set_holds(Strings holds);

  // Makes the next verdict due at once.
  void request_verdict() { is_requested_ = true; }
  bool take_request() { return is_requested_.exchange(false); }

 private:
  void keep(const app::StatusReport& report, SteadyClock::time_point began, const std::string& time);

  mutable std::mutex mutex_;
  Health health_;
  SteadyClock::time_point began_;
  std::atomic<bool> is_requested_ = false;
};

}  // namespace slipway::server

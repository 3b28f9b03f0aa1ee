// A cluster's add-ons, as the engine uses them.
#pragma once

#include <functional>

#include "core/model/cluster.h"
#include "core/model/plan.h"

namespace slipway::ports {

// How work on an add-on waits, and says what it is doing.
struct Pacing {
  // As Operation::wait_for(), with the add-on's timeout.
  std::function<void(const std::string& what, const std::function<std::string()>& attempt)> wait_for;
  std::function<void(const std::string& activity)> say;
};

// Steps of different add-ons may run at once.
class Addons {
 public:
  virtual ~Addons() = default;
  // Changes nothing. Throws if an add-on does not render. Its stages count from 0.
  virtual Plan plan(const Spec& spec, const Cluster& cluster, const PlanOptions& options) = 0;
  // A step of the latest plan.
  virtual void perform(const Step& step, const Pacing& pacing) = 0;
  // Makes these objects the add-on kDnsAddon, which plan() leaves out. It does not wait for their pods.
  virtual void put_dns(const Cluster& cluster, const Strings& manifests, const Pacing& pacing) = 0;
};

}  // namespace slipway::ports

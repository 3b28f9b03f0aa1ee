// From an add-on of the spec to its release. Many charts render differently each time, so one is rendered only when no
// release was made from the same inputs.
#pragma once

#include "adapters/addons/installer.h"
#include "adapters/addons/supplies.h"
#include "adapters/addons/values.h"

namespace slipway::addons {

// Calls its argument with a value for KUBECONFIG that is good until that returns.
using WithKubeconfig = std::function<void(const std::function<void(const os::Path&)>&)>;

// What is known of the cluster. It is all empty before there is one.
struct ClusterSnapshot {
  kube::Client* client = nullptr;
  std::map<std::string, Head> heads;
  Kinds kinds;  // with those of the add-ons that were rendered so far
  WithKubeconfig with_kubeconfig;
};

class Renderer {
 public:
  // `addon` is as expand_addons() gives it. Its definitions are added to the snapshot.
  Goal render(const AddonSpec& addon, const Values& values, Supplies& supplies, ClusterSnapshot& snapshot);

 private:
  std::map<std::string, Goal> rendered_;  // by inputs
};

// What the images of a spec's add-ons are called before any mirror, and what they are rendered from.
assets::Extras extras_of(Spec spec, const Outside& outside);

}  // namespace slipway::addons

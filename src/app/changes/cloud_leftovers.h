// What Kubernetes's own controllers have made in a cloud. OpenTofu knows nothing of it, so a destroy sees to it first.
#pragma once

#include "app/workspace/workspace.h"

namespace slipway::app {

struct CloudVolume {
  std::string name;           // of its PersistentVolume
  std::string id;             // the cloud's
  std::string claim;          // NAMESPACE/NAME, or empty
  bool is_deletable = false;  // the cluster made it, and its reclaim policy is Delete
};

struct CloudLeftovers {
  Strings balancers;  // the API paths of the Services and Ingresses that have one
  std::vector<CloudVolume> volumes;
};

// Nothing for a cluster that never had an API, or whose API has gone since clear_leftovers() finished.
std::optional<CloudLeftovers> find_leftovers(Workspace& workspace);
// Has the cluster's controllers delete them, and waits for that. Returns the volumes that stay.
std::vector<CloudVolume> clear_leftovers(Workspace& workspace, bool with_volumes, Duration patience);

// Lets the destroy go on though the cloud shows nothing of the cluster.
void destroy_blindly(Workspace& workspace);

}  // namespace slipway::app

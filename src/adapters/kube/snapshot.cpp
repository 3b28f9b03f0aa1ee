// The part of adapters/kube/api.h that reads the nodes and what runs on them.
#include "adapters/kube/api.h"
#include "base/json.h"

namespace slipway::kube {

care::ClusterSnapshot Api::snapshot(ports::SnapshotOf parts) {
  care::ClusterSnapshot snapshot;
  client_.list("/api/v1/nodes", [&](const Json& item) { snapshot.add_node(item); });
  if (parts == ports::SnapshotOf::nodes) return snapshot;
  client_.list("/api/v1/persistentvolumes", [&](const Json& item) { snapshot.add_volume(item); });
  if (parts == ports::SnapshotOf::volumes) return snapshot;
  client_.list("/api/v1/pods", [&](const Json& item) { snapshot.add_pod(item); });
  client_.list("/apis/policy/v1/poddisruptionbudgets", [&](const Json& item) { snapshot.add_budget(item); });
  return snapshot;
}

}  // namespace slipway::kube

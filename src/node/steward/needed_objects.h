// Which of the core objects the steward may put back, and when one counts as damaged.
#pragma once

#include "base/json.h"
#include "core/model/cluster.h"

namespace slipway::steward {

struct NeededObject {
  Json object;
  bool only_if_missing = false;  // an apply may have changed it since the record was copied
};

// In the order in which they can be made. None during a restore, and never a binding that gives people access.
std::vector<NeededObject> needed_objects(const Cluster& cluster);

// Whether someone other than Slipway has changed it. What an apply wrote is newer than `wanted`, and is left.
bool is_edited(const Json& live, const Json& wanted);

// Whether it is one of the roles and bindings that an apiserver makes, as it starts, for Kubernetes' own components.
bool is_component_rbac(const Json& object);

}  // namespace slipway::steward

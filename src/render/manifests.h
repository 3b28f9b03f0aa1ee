// The Kubernetes objects that every cluster has.
#pragma once

#include "model/cluster.h"

namespace slipway::render {

// One JSON object each, in the order to apply them.
Strings core_manifests(const Spec& spec, const Cluster& cluster);

std::string manifests_digest(const Strings& manifests);

}  // namespace slipway::render

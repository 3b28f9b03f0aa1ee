// The Kubernetes objects that every cluster has.
#pragma once

#include "model/cluster.h"

namespace slipway::render {

// One JSON object each, in waves: those of one wave need only those of earlier ones.
std::vector<Strings> core_manifests(const Spec& spec, const Cluster& cluster);

std::string manifests_digest(const std::vector<Strings>& waves);

}  // namespace slipway::render

// What a node keeps from its pods, so that they are evicted before etcd or the kubelet runs short.
#pragma once

#include "core/model/cluster.h"

namespace slipway::render {

// As fields of the kubelet's config. None for a node of unknown size, or whose spec reserves anything itself.
FreeForm reserved_resources(const Spec& spec, const NodeGroup& group, const MachineSize& size);

}  // namespace slipway::render

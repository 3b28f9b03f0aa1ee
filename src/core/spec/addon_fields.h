// The fields of an add-on.
#pragma once

#include "core/spec/binding.h"
#include "core/spec/origins.h"

namespace slipway::spec {

Binding addon(AddonSpec& spec);

// The default of exposeMetrics.
void settle_metrics(Spec& spec, const Origins& origins);
// The one that network.plugin implies.
void list_network_addon(Spec& spec);

}  // namespace slipway::spec

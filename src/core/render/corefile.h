// CoreDNS's configuration.
#pragma once

#include "core/model/cluster.h"

namespace slipway::render {

// Where names outside the cluster are asked: the spec's choice, or those of the machines' resolvers that pods can reach
// and that are not CoreDNS itself. It may be nowhere.
std::vector<Endpoint> dns_upstreams(const Spec& spec, const Site& site);

std::string corefile(const Spec& spec, const Site& site);

// Whether a line of the Corefile starts with this plugin's name.
bool uses_plugin(std::string_view corefile, std::string_view plugin);

}  // namespace slipway::render

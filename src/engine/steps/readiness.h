// Waiting until nodes really work, and noticing early when they never will.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// What the named components still lack, or "". With none named, it is all of the node's. Throws, in the component's own
// words, if one cannot start.
std::string awaited_by(const RosterEntry& node, const NodeStatus& status, const Strings& components);
// What its Node object lacks of being Ready under this boot and this kubelet, or "".
std::string awaited_by_node(const RosterEntry& node, const NodeStatus& status,
                            const std::map<std::string, KubeNode>& objects);

// Shows what each node's components are waiting for. Throws as awaited_by() does.
void watch_components(Operation& operation);

enum class Dns : bool { not_needed, needed };

// Until each of these nodes runs all its components, is Ready since it last booted, and gets answers from DNS.
void wait_until_ready(Operation& operation, const std::vector<RosterEntry>& nodes, Dns dns = Dns::needed);

// The latest warning of a CoreDNS pod that has yet to start, if any. Throws if waiting for it is of no use.
std::string awaited_by_dns(Operation& operation);

}  // namespace slipway::engine

// When a member is to give space back. Every controller decides this from the same figures, so no lock is needed: a
// full etcd could not store one.
#pragma once

#include "adapters/etcd/gateway.h"

namespace slipway::etcd {

// By name. Nothing for a member that did not answer, which one that is being defragmented does not.
using Usages = std::map<std::string, std::optional<Usage>>;

bool needs_defragmenting(const Usage& usage, int64_t quota);
// How many members are to go before this one: followers by name, and the leader last. Nothing if it needs no turn, or
// if stopping it now could stop the cluster.
std::optional<int> place_in_line(const Usages& members, const std::string& name, int64_t quota);
bool has_room(const Usages& members, int64_t quota);

}  // namespace slipway::etcd

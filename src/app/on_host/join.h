// What a host does to itself: joining a cluster with a token, and leaving nothing of one behind.
#pragma once

#include "adapters/roster/messages.h"
#include "engine/ports/world.h"
#include "node/host/messages.h"

namespace slipway::app {

struct JoinRequest {
  roster::Token token;
  std::string name;
  Role role = Role::worker;
  std::vector<IpAddress> addresses;  // chosen as for a host of the spec when empty
  Duration patience{};
};

// A worker is Ready when it returns. A controller waits for an apply, since only that changes etcd's members. It may be
// repeated on the same host. Returns the cluster's name.
std::string join_cluster(const JoinRequest& request, ports::Progress& progress);

// What this host is, if Slipway is on it.
std::optional<host::Record> this_host();

}  // namespace slipway::app

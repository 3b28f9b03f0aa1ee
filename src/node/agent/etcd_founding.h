// The one-time commands that found or join an etcd cluster, and the guard that stops a second one from being founded.
#pragma once

#include <optional>

#include "core/model/node_config.h"

namespace slipway::agent {

bool has_etcd_data();
// It has neither data nor a command that would give it any.
bool has_lost_etcd_data();
// Writes the saved commands again from their copies, if they are damaged.
void check_founding_records();
// To before-MARK/member. It stays inside etcd's folder, which may be a disk of its own.
void set_data_aside(const std::string& mark);

// Repeating the command is harmless. Once the member has had data, it changes nothing.
void accept_bootstrap(const EtcdBootstrap& bootstrap);

// The same for a member that the cluster has just added. Data from an earlier life is moved aside, never deleted.
void accept_joining(const EtcdBootstrap& joining, bool etcd_is_configured);

// The flags to start etcd with: the founding ones while the command is pending, and none once there is data. Nothing
// at all if it must not start, because with neither it would found an empty cluster by itself.
std::optional<Strings> etcd_start_flags();

}  // namespace slipway::agent

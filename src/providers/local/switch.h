// The switch: a network namespace that holds a cluster's bridge, so that the host has no link, route or rule of ours.
//
// Two things cross its edge. An HAProxy inside serves a socket that was opened on the host's loopback. And unless the
// cluster is sealed, slirp4netns outside turns the machines' packets into ordinary sockets of the host, which is NAT
// with no need of forwarding there.
#pragma once

#include "providers/local/box.h"
#include "providers/local/files.h"

namespace slipway::local {

constexpr const char* kSwitchBridge = "br0";

Box switch_box(const ClusterFolder& cluster);

// The launcher's work. SIGHUP makes the switch read its API backends again.
void launch_switch(const ClusterFolder& cluster);

}  // namespace slipway::local

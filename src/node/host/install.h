// Making this host a machine of one cluster, with the agent as a systemd unit.
#pragma once

#include "adapters/os/files.h"
#include "node/host/messages.h"

namespace slipway::host {

inline const std::string kUnit = "slipway-agent.service";
inline const std::string kUnitFile = "/etc/systemd/system/" + kUnit;

std::optional<Record> record();

// Installs the host programs and this program, and starts the agent. It may be repeated, but not for another cluster.
void install(const Installation& installation);

// Under SELinux, lets a program that lies under /var/lib be run by systemd, and a runtime start containers.
void label_program(const os::Path& file, const std::string& name);

// If the host is shutting down: lets go of the virtual IP, then stops the apiserver and etcd, each gracefully.
void halt();

}  // namespace slipway::host

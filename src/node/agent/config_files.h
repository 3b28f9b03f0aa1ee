// The node's config on disk, the one before it while it is on trial, and the files that a config makes.
#pragma once

#include "adapters/os/files.h"
#include "adapters/protocol/api.h"
#include "core/model/layout.h"

namespace slipway::agent {

std::optional<NodeConfig> saved_config();
std::optional<NodeConfig> previous_config();
// There is a file for the config, and neither it nor its copy can be used.
bool is_config_damaged();
inline const std::string kConfigIsLost = layout::kData + "/config.json is damaged; `slipway apply` writes it again";

// By path, of the secret files as they were delivered.
StringMap secret_digests();
// Writes again each secret file that has changed since this process saw it whole.
void repair_secrets();
// A sentence for each that is no longer as it was delivered.
Strings damaged_secrets();

// The first config of a trial sets the one before it aside.
void save_config(const protocol::Delivery& delivery);
void keep_config();
// Returns whether there was a trial to end.
bool revert_config();

// Writes the files, links and sysctls that differ, and takes off those of earlier configs. Returns what failed: a
// group's sysctl that the kernel refuses must not keep the node from starting.
Strings install(const NodeConfig& config);
// What install() would change, and any secret or program that is no longer as it was delivered.
Strings drift_from(const NodeConfig& config);

// Where the backends are saved. They override the config's, so a config that changes those deletes this.
os::Path saved_backends();

}  // namespace slipway::agent

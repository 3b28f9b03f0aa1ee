// The programs that are staged on this node: checking them before they are needed, and replacing the agent itself.
#pragma once

#include "adapters/os/files.h"
#include "core/model/node_config.h"
#include "core/model/observed.h"

namespace slipway::agent {

// Verifies what `next` needs that the saved config does not, and has each such component read its flags. A flag or a
// feature gate that it refuses is an Error of kind `invalid`.
void rehearse(const NodeConfig& next);

// The programs of crashing components that no longer have their digests. Where it can, it deletes them, so that they
// are staged again.
Strings damaged_programs(const NodeConfig& config, const NodeStatus& status);

// The digest of the running program.
const std::string& own_build();
// The staged Slipway of that digest, once it is verified and seen to run.
os::Path verified_agent(const std::string& sha256);
// Goes on as that program, in this process.
[[noreturn]] void become_agent(const os::Path& program);

// A machine always starts the agent that it was made with. These hand over from that to the last upgrade that worked,
// and note that this one has.
void hand_over_to_upgrade();
void confirm_upgrade();

}  // namespace slipway::agent

// asset list, bundle and copy.
#include "cli/commands.h"

namespace slipway::cli {

std::vector<Command> asset_commands() { return {}; }

}  // namespace slipway::cli

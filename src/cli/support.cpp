// support-bundle.
#include "cli/commands.h"

namespace slipway::cli {

std::vector<Command> support_commands() { return {}; }

}  // namespace slipway::cli

// secret set and list, and state move.
#include "cli/commands.h"

namespace slipway::cli {

std::vector<Command> state_commands() { return {}; }

}  // namespace slipway::cli

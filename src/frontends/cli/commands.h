// The commands, by the file that holds them, and what they share.
#pragma once

#include "frontends/cli/command.h"

namespace slipway::cli {

std::vector<Command> apply_commands();
std::vector<Command> spec_commands();
std::vector<Command> status_commands();
std::vector<Command> access_commands();
std::vector<Command> lifecycle_commands();
std::vector<Command> history_commands();
std::vector<Command> backup_commands();
std::vector<Command> restore_commands();
std::vector<Command> rotate_commands();
std::vector<Command> node_commands();
std::vector<Command> node_upkeep_commands();
std::vector<Command> image_commands();
std::vector<Command> token_commands();
std::vector<Command> addon_commands();
std::vector<Command> asset_commands();
std::vector<Command> state_commands();
std::vector<Command> import_commands();
std::vector<Command> export_commands();
std::vector<Command> serve_commands();
std::vector<Command> pool_commands();
std::vector<Command> program_commands();
std::vector<Command> machine_commands();
Command manual_command();
Command operate_command();
Command state_recover_command();

inline Option file_option() {
  return {"-f,--file", "The spec; repeat it to overlay later files on earlier ones", Takes::file, true, true};
}
inline Option key_file_option() {
  return {"--key-file",
          "A file with what `backup key` printed, or an SSH key of authorizedKeys (default: the store's key)",
          Takes::file};
}

inline Option timeout_option() { return {"--timeout", "How long any one wait may last (default: 5m)"}; }
inline Duration patience(const Arguments& arguments) { return arguments.duration("timeout", 5min); }

}  // namespace slipway::cli

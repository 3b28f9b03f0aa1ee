#include "frontends/cli/command.h"

#include "base/error.h"
#include "frontends/cli/commands.h"

namespace slipway::cli {

std::string Option::key() const {
  const std::string last = split(names, ',').back();
  return last.substr(last.find_first_not_of('-'));
}

Strings Arguments::all(const std::string& key) const { return has(key) ? values.at(key) : Strings{}; }

std::string Arguments::text(const std::string& key, const std::string& otherwise) const {
  return has(key) ? values.at(key).back() : otherwise;
}

int Arguments::number(const std::string& key, int otherwise) const {
  if (!has(key)) return otherwise;
  const auto value = parse_integer(trim(text(key)));
  if (!value || *value < 0 || *value > 1'000'000) {
    throw Error(ErrorKind::invalid, "--{} takes a whole number from 0 to 1000000, not \"{}\"", key, text(key));
  }
  return static_cast<int>(*value);
}

Duration Arguments::duration(const std::string& key, Duration otherwise) const {
  if (!has(key)) return otherwise;
  const auto value = parse_duration(trim(text(key)));
  if (!value || *value < 1s) {
    throw Error(ErrorKind::invalid, "--{} takes a duration of a second or more, such as 90s, 10m or 12h, not \"{}\"",
                key, text(key));
  }
  return *value;
}

const std::vector<Option>& global_options() {
  static const std::vector<Option> options = {
      {"--state",
       "The store: a folder or s3://BUCKET/PREFIX (default: $SLIPWAY_STATE, or slipway in $XDG_STATE_HOME or "
       "~/.local/state)",
       Takes::file},
      {"-c,--cluster", "Which cluster (default: the store's only one)", Takes::cluster},
      {.names = "-o,--output", .help = "How to print the result", .choices = {"text", "json", "yaml"}},
      {"--trace", "Write a Chrome trace of its steps to this file", Takes::file},
      {"-y,--yes", "Do not ask for confirmation", Takes::nothing}};
  return options;
}

const std::vector<Command>& commands() {
  static const std::vector<Command> all = [] {
    std::vector<Command> list;
    for (const auto add :
         {apply_commands,  spec_commands,    status_commands,  access_commands, lifecycle_commands,   history_commands,
          backup_commands, restore_commands, rotate_commands,  node_commands,   node_upkeep_commands, token_commands,
          image_commands,  addon_commands,   asset_commands,   state_commands,  import_commands,      export_commands,
          serve_commands,  pool_commands,    program_commands, machine_commands}) {
      for (Command& command : add()) list.push_back(std::move(command));
    }
    return list;
  }();
  return all;
}

}  // namespace slipway::cli

// version and completion. A shell's script only passes the words typed so far to the hidden `complete`.
#include <fmt/core.h>

#include "base/json.h"
#include "base/version.h"
#include "core/data/embedded.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

int version(const Arguments& arguments) {
  print_result(arguments, {{"version", slipway_version()}, {"defaultKubernetes", kDefaultKubernetes.str()}},
               fmt::format("slipway {}\n", slipway_version()));
  return 0;
}

int completion(const Arguments& arguments) {
  print(embedded("manifests/completion/slipway." + arguments.text("SHELL")));
  return 0;
}

// Nothing for a file, which the shell completes better.
Strings values_for(const Option& option, const Arguments& typed) {
  try {
    if (option.takes == Takes::cluster) return store::cluster_names(store_root(typed));
    if (option.takes != Takes::node) return option.choices;
    Strings names;
    for (const RosterEntry& node : Target(typed).workspace.cluster().roster) names.push_back(node.name);
    return names;
  } catch (const std::exception&) {
    return {};
  }
}

Strings candidates(const Strings& before, const std::string& partial) {
  std::string prefix;
  std::vector<Option> options = global_options();
  std::vector<Option> operands;
  std::optional<Option> awaiting;
  Arguments typed;
  for (const std::string& word : before) {
    const auto command = std::ranges::find(commands(), prefix + word, &Command::path);
    const auto option =
        std::ranges::find_if(options, [&](const Option& known) { return is_one_of(word, split(known.names, ',')); });
    if (word == "--") return {};
    if (awaiting) {
      typed.values[std::exchange(awaiting, std::nullopt)->key()] = {word};
    } else if (option != options.end()) {
      if (option->takes != Takes::nothing) awaiting = *option;
    } else if (command != commands().end()) {
      prefix += word + " ";
      for (const Option& own : command->options) (own.is_operand() ? operands : options).push_back(own);
    } else if (!operands.empty()) {
      operands.erase(operands.begin());
    }
  }
  if (awaiting) return values_for(*awaiting, typed);
  Strings found;
  if (partial.starts_with('-')) {
    for (const Option& option : options) found.push_back("--" + option.key());
    return found;
  }
  for (const Command& command : commands()) {
    if (!command.path.starts_with(prefix) || command.summary.empty()) continue;
    if (const std::string word = command.path.substr(prefix.size()); !contains(word, " ")) found.push_back(word);
  }
  return operands.empty() ? found : values_for(operands.front(), typed);
}

int complete(const Arguments& arguments) {
  Strings words = arguments.rest.empty() ? Strings{""} : arguments.rest;
  const std::string partial = words.back();
  words.pop_back();
  for (const std::string& word : candidates(words, partial)) {
    if (word.starts_with(partial)) print(word + "\n");
  }
  return 0;
}

}  // namespace

std::vector<Command> program_commands() {
  return {{"completion",
           "Print a shell's completion script",
           {{"SHELL", "Which shell", Takes::text, true, false, {"bash", "zsh", "fish"}}},
           completion},
          {"complete", "", {}, complete, "the words typed so far"},
          manual_command(),
          {"version", "Print Slipway's version", {}, version}};
}

}  // namespace slipway::cli

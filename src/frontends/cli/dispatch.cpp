// dispatch() of frontends/cli/command.h: the only file that includes CLI11, which is slow to compile.
#include <fcntl.h>

#include <CLI/CLI.hpp>

#include "adapters/os/files.h"
#include "base/error.h"
#include "base/trace.h"
#include "frontends/cli/command.h"

namespace slipway::cli {
namespace {

using Declared = std::vector<std::pair<std::string, CLI::Option*>>;

void declare(CLI::App& app, const std::vector<Option>& options, Declared& declared) {
  for (const Option& option : options) {
    const std::string help = option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", "));
    CLI::Option* added = option.takes == Takes::nothing ? app.add_flag(option.names, help)
                                                        : app.add_option(option.names)->description(help);
    added->required(option.required);
    if (option.takes != Takes::nothing && !option.is_operand())
      added->type_name(option.takes == Takes::file ? "PATH" : "VALUE");
    if (option.repeats) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option.repeats && option.is_operand()) added->expected(1, -1)->allow_extra_args();
    declared.emplace_back(option.key(), added);
  }
}

void check_choices(const std::vector<Option>& options, const Arguments& arguments) {
  for (const Option& option : options) {
    if (option.choices.empty() || !arguments.has(option.key()) ||
        is_one_of(arguments.text(option.key()), option.choices))
      continue;
    throw Error(ErrorKind::invalid, "{} is one of {}, not \"{}\"", split(option.names, ',').back(),
                join(option.choices, ", "), arguments.text(option.key()));
  }
}

// For words that nothing took.
[[noreturn]] void refuse_extra(const Command& command, const std::string& word) {
  Strings known;
  const std::string prefix = command.path.empty() ? "" : command.path + " ";
  for (const Command& other : commands()) {
    if (other.path.starts_with(prefix) && !other.summary.empty()) known.push_back(other.path.substr(prefix.size()));
  }
  for (const auto* options : {&command.options, &global_options()}) {
    for (const Option& option : *options) {
      if (!option.is_operand()) known.push_back("--" + option.key());
    }
  }
  const auto guess = closest(word, known);
  const char* what = word.starts_with('-') ? "unknown option" : command.run ? "unexpected argument" : "unknown command";
  throw Error(ErrorKind::invalid, "{} \"{}\"{}", what, word, guess ? "; did you mean \"" + *guess + "\"?" : "")
      .next(command.rest.empty() ? "see `slipway " + prefix + "--help`" : "put -- before " + command.rest);
}

// The trace is written however the command ends. A path that cannot be written is refused before it begins.
int run_traced(const Command& command, const Arguments& arguments) {
  const auto save = [&] {
    const os::Fd file = os::open_file(arguments.text("trace"), O_WRONLY | O_CREAT | O_TRUNC, 0644);
    os::write_all(file.get(), trace::json(), arguments.text("trace"));
  };
  trace::start();
  try {
    save();
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "--trace: {}", error.what());
  }
  int status = 0;
  try {
    const trace::Span span("slipway", command.path);
    status = command.run(arguments);
  } catch (const std::exception&) {
    save();
    throw;
  }
  save();
  return status;
}

}  // namespace

int dispatch(Strings words) {
  Arguments arguments;
  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end()) arguments.rest.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());
  if (words == Strings{"--version"}) words = {"version"};
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }

  CLI::App root("Slipway builds Kubernetes clusters and keeps them running.", "slipway");
  root.allow_extras()->require_subcommand(0, 1);
  Declared declared;
  declare(root, global_options(), declared);
  std::map<std::string, CLI::App*> apps = {{"", &root}};
  for (const Command& command : commands()) {
    const size_t space = command.path.rfind(' ');
    CLI::App* parent = apps.at(space == std::string::npos ? "" : command.path.substr(0, space));
    CLI::App* app = apps[command.path] = parent->add_subcommand(command.path.substr(space + 1), command.summary);
    app->group(command.summary.empty() ? "" : "Commands");
    if (!command.rest.empty()) app->footer("After --: " + command.rest);
    declare(*app, command.options, declared);
    declare(*app, global_options(), declared);
  }

  std::string missing;
  try {
    std::ranges::reverse(words);
    root.parse(words);
  } catch (const CLI::CallForHelp& help) {
    return root.exit(help);
  } catch (const CLI::ParseError& error) {
    missing = error.what();
  }
  static const Command none;
  const Command* chosen = &none;
  for (const Command& command : commands()) {
    if (apps[command.path]->parsed()) chosen = &command;
  }
  if (const Strings extra = root.remaining(true); !extra.empty()) refuse_extra(*chosen, extra.front());
  if (!missing.empty())
    throw Error(ErrorKind::invalid, "{}", missing).next("see `slipway " + chosen->path + " --help`");
  if (chosen->run == nullptr) {
    fmt::print(stderr, "{}", root.help());
    return 2;
  }
  if (chosen->rest.empty() && !arguments.rest.empty()) refuse_extra(*chosen, arguments.rest.front());
  for (const auto& [key, option] : declared) {
    for (const std::string& value : option->results()) arguments.values[key].push_back(value);
  }
  check_choices(global_options(), arguments);
  check_choices(chosen->options, arguments);
  arguments.command = chosen->path;
  return arguments.has("trace") ? run_traced(*chosen, arguments) : chosen->run(arguments);
}

}  // namespace slipway::cli

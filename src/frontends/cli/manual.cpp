// The hidden `manual`, which prints the man page. The build runs it, so that the page follows the command table.
#include <fmt/core.h>

#include <algorithm>

#include "base/version.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

using Terms = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
slipway \- build Kubernetes clusters and keep them running
.SH SYNOPSIS
.B slipway
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
One YAML file, the spec, describes a cluster.
.B slipway init
prints one to start from,
.B slipway plan
shows what it would change, and
.B slipway apply
makes the change.
After a failure or an interruption, run the same command again and it resumes.
.PP
Results go to standard output, and progress and errors to standard error.
)";

const Terms kEnvironment = {
    {"SLIPWAY_STATE", "The store, when --state is not given"},
    {"SLIPWAY_PASSPHRASE", "The key to a store's encrypted secrets"},
    {"SLIPWAY_KEY_FILE", "A file that holds that key instead"},
    {"SLIPWAY_TOKEN", "The token for join"},
    {"AWS_REGION", "With AWS_ACCESS_KEY_ID and the like: for a store in S3"},
    {"HTTPS_PROXY", "With HTTP_PROXY and NO_PROXY: for downloads, when the spec names no proxy"},
    {"SLIPWAY_CACHE", "The cache of programs and images (for root: /var/cache/slipway)"},
    {"SLIPWAY_MACHINES", "Where local machines live (default: /var/lib/slipway/local)"},
    {"KUBECONFIG", "The kubeconfig that gets a cluster's context (default: ~/.kube/config)"},
    {"SSL_CERT_FILE", "A CA bundle to use in place of the host's"}};

const Terms kExitStatuses = {{"0", "Done"},
                             {"1", "Failed, or unhealthy"},
                             {"2", "Bad input, or a refused change; nothing that runs was touched"},
                             {"3", "Another command holds the cluster's lock"},
                             {"4", "plan --exit-code found steps"}};

// Roff would obey some of these, and typeset the others as something that a shell does not take.
std::string escaped(std::string_view text) {
  static const std::map<char, std::string_view> escapes = {
      {'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'"', "\\(dq"}, {'`', "\\(ga"}, {'~', "\\(ti"}, {'^', "\\(ha"}};
  std::string result;
  for (const char letter : text) result += escapes.contains(letter) ? escapes.at(letter) : std::string_view(&letter, 1);
  return result;
}

std::string bold(std::string_view text) { return "\\fB" + escaped(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + escaped(text) + "\\fR"; }

// In lines as short as mandoc likes. A line that began with a dot would be a request.
std::string sentence(std::string_view text) {
  Strings lines;
  for (const std::string& word : words(escaped(text) + ".")) {
    if (!lines.empty() && lines.back().size() + word.size() < 78) {
      lines.back() += " " + word;
    } else {
      lines.push_back(word.starts_with('.') ? "\\&" + word : word);
    }
  }
  return join(lines, "\n") + "\n";
}

std::string term(const std::string& heading, std::string_view meaning) {
  return ".TP\n" + heading + "\n" + sentence(meaning);
}

// An option's value, or an operand.
std::string placeholder(const Option& option) {
  if (option.is_operand()) return italic(option.names);
  if (option.takes == Takes::nothing) return "";
  return " " + italic(option.takes == Takes::file ? "PATH" : "VALUE");
}

std::string describe(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    const std::string names = option.is_operand() ? "" : bold(join(split(option.names, ','), ", "));
    text += term(names + placeholder(option),
                 option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", ")));
  }
  return text;
}

std::string describe(const Terms& terms) {
  std::string text;
  for (const auto& [name, meaning] : terms) text += term(bold(name), meaning);
  return text;
}

std::string synopsis(const Command& command) {
  Strings parts = {bold("slipway " + command.path)};
  for (const Option& option : command.options) {
    const std::string part = (option.is_operand() ? "" : bold(split(option.names, ',').front())) + placeholder(option);
    parts.push_back((option.required ? part : "[" + part + "]") + (option.repeats ? "..." : ""));
  }
  if (!command.rest.empty()) parts.push_back(bold("--") + " ...");
  return join(parts, "\n") + "\n";
}

// A hidden group hides its members.
bool is_listed(const Command& command) {
  return std::ranges::none_of(commands(), [&](const Command& other) {
    return other.summary.empty() && (command.path + " ").starts_with(other.path + " ");
  });
}

std::string describe(const Command& command) {
  std::string text = ".SS " + escaped(command.path) + "\n";
  if (command.run != nullptr) text += synopsis(command) + ".PP\n";
  text += sentence(command.summary) + describe(command.options);
  return command.rest.empty() ? text : text + term(bold("--") + " ...", "After it: " + command.rest);
}

int manual(const Arguments& arguments) {
  print(fmt::format(".TH SLIPWAY 1 {} \"Slipway {}\"\n{}", arguments.text("DATE"), slipway_version(), kOpening));
  print(".SH OPTIONS\nEvery command takes these.\n" + describe(global_options()));
  print(term(bold("-h, --help"), "Print the command's options"));
  print(".SH COMMANDS\n");
  for (const Command& command : commands()) {
    if (is_listed(command)) print(describe(command));
  }
  print(".SH ENVIRONMENT\n" + describe(kEnvironment));
  print(".SH EXIT STATUS\n" + describe(kExitStatuses));
  print(".SH SEE ALSO\nThe pages in\n.IR share/doc/slipway ,\nunder the prefix that Slipway is installed in.\n");
  return 0;
}

}  // namespace

Command manual_command() {
  return {"manual", "", {{"DATE", "The page's date, as YYYY-MM-DD", Takes::text, true}}, manual};
}

}  // namespace slipway::cli

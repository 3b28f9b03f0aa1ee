#include "frontends/cli/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "adapters/os/fd.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"

namespace slipway::cli {

void print(std::string_view text) {
  try {
    os::write_all(STDOUT_FILENO, text, "the output");
  } catch (const Error&) {
    // A reader such as `head` that has seen enough is no failure.
    if (errno != EPIPE) throw;
  }
}

void print_result(const Arguments& arguments, const Json& value, std::string_view text) {
  arguments.text("output", "text") == "text" ? print(text) : print_document(arguments, value);
}

void print_document(const Arguments& arguments, const Json& value) {
  print(arguments.wants_json() ? pretty(value) : to_yaml(value));
}

void keep_output_private() {
  struct stat about {};
  // It fails for a file that is another user's, and on file systems that have no modes.
  if (::fstat(STDOUT_FILENO, &about) == 0 && S_ISREG(about.st_mode) && ::fchmod(STDOUT_FILENO, 0600) != 0)
    print_note("warning: the output file holds a credential, and could not be made private\n");
}

void print_note(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

int exit_status(const Error& error) {
  return error.kind() == ErrorKind::invalid ? 2 : error.kind() == ErrorKind::locked ? 3 : 1;
}

void print_error(std::string_view message, std::string_view next_step) {
  for (const std::string& line : split(trim(message), '\n')) print_note("error: " + printable(line) + "\n");
  if (!next_step.empty()) print_note("  next: " + printable(next_step) + "\n");
}

std::string printable(std::string_view text) {
  std::string safe(text);
  for (char& c : safe) {
    if ((c >= 0 && c < ' ') || c == '\x7f') c = ' ';
  }
  // U+0080 to U+009F are controls too.
  for (size_t i = 0; i + 1 < safe.size(); ++i) {
    if (safe[i] == '\xc2' && (safe[i + 1] & 0xe0) == 0x80) safe.replace(i, 2, " ");
  }
  return safe;
}

std::string table(const std::vector<Strings>& rows) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += printable(row[i]) + std::string(widths[i] - row[i].size() + 2, ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::optional<bool> ask(const std::string& question) {
  if (::isatty(STDIN_FILENO) == 0) return std::nullopt;
  print_note(question + " [y/N] ");
  std::array<char, 64> answer{};
  return std::fgets(answer.data(), answer.size(), stdin) != nullptr &&
         is_one_of(lower(trim(answer.data())), {"y", "yes"});
}

void confirm(const Arguments& arguments, const std::string& question) {
  if (arguments.has("yes")) return;
  const std::optional<bool> answer = ask(question);
  if (!answer)
    throw Error(ErrorKind::invalid, "this needs confirmation: {}", question).next("run it in a terminal, or add --yes");
  if (!*answer) throw Error(ErrorKind::cancelled, "not confirmed, so nothing was changed");
}

}  // namespace slipway::cli

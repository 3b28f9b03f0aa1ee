// A command as data. Parsing, help and completion all come from these.
#pragma once

#include <functional>
#include <map>

#include "base/text.h"
#include "base/time.h"

namespace slipway::cli {

// What a value is, so that a shell can complete it.
enum class Takes { nothing, text, file, cluster, node };

struct Option {
  // "-f,--file" for an option, "NODE" for an operand. Its value is found under the last of them, without dashes.
  std::string names;
  std::string help;
  Takes takes = Takes::text;
  bool required = false;
  bool repeats = false;
  Strings choices;

  bool is_operand() const { return !names.starts_with('-'); }
  std::string key() const;
};

struct Arguments {
  std::string command;  // its path
  std::map<std::string, Strings> values;
  Strings rest;  // what came after "--"

  bool has(const std::string& key) const { return values.contains(key); }
  Strings all(const std::string& key) const;
  std::string text(const std::string& key, const std::string& otherwise = "") const;
  int number(const std::string& key, int otherwise) const;
  Duration duration(const std::string& key, Duration otherwise) const;
  bool wants_json() const { return text("output") == "json"; }
};

struct Command {
  std::string path;     // "node exec"
  std::string summary;  // empty to hide it
  std::vector<Option> options;
  int (*run)(const Arguments&) = nullptr;  // returns the exit status; null for a group such as "node"
  std::string rest;                        // names what it takes after "--", if anything
};

const std::vector<Option>& global_options();
// Each group comes before its members.
const std::vector<Command>& commands();

// Parses and runs. Errors are thrown.
int dispatch(Strings words);

}  // namespace slipway::cli

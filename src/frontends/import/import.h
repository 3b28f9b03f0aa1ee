// Another tool's description of a cluster, as a spec. It reads files and touches nothing.
#pragma once

#include "base/text.h"
#include "core/spec/load.h"

namespace slipway::importing {

enum class Outcome { fill_in, chosen, changed, left_out };
// "fill-in", "chosen", "changed" or "left-out".
std::string_view outcome_name(Outcome outcome);

// It never holds a secret. One about no field of the source has only a reason.
struct Note {
  Outcome outcome = Outcome::left_out;
  std::string reason;
  std::string file;
  int line = 0;
  std::string field;
};

struct Imported {
  std::string yaml;  // with comments; it validates
  std::string json;  // the same spec
  std::vector<Note> report;
};

Strings tool_names();

// The files that `paths` name: "-" is stdin, and a folder stands for the YAML and JSON files below it.
std::vector<spec::Source> gather(const std::string& tool, const Strings& paths);

// Throws an Error of kind `invalid` for files that are broken, or another tool's.
Imported convert(const std::string& tool, const std::vector<spec::Source>& files);

}  // namespace slipway::importing

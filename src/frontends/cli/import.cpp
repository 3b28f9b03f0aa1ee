// import.
#include "frontends/import/import.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"

namespace slipway::cli {
namespace {

using importing::Note;

// Each reason once, with the fields that it holds for.
std::string report_text(const std::vector<Note>& report) {
  std::map<std::pair<importing::Outcome, std::string>, std::string> fields;
  std::vector<const Note*> firsts;
  for (const Note& note : report) {
    const auto [topic, is_new] = fields.try_emplace({note.outcome, note.reason});
    if (is_new) firsts.push_back(&note);
    if (!note.file.empty())
      topic->second += "    " + printable(fmt::format("{}:{}: {}", note.file, note.line, note.field)) + "\n";
  }
  std::string text;
  for (const Note* note : firsts) {
    text += fmt::format("{}: {}\n{}", join(split(outcome_name(note->outcome), '-'), " "), printable(note->reason),
                        fields.at({note->outcome, note->reason}));
  }
  return text;
}

Json report_json(const std::vector<Note>& report) {
  Json list = Json::array();
  for (const Note& note : report) {
    Json& item = list.emplace_back(Json{{"outcome", outcome_name(note.outcome)}, {"reason", note.reason}});
    if (!note.file.empty()) item.update({{"file", note.file}, {"line", note.line}, {"field", note.field}});
  }
  return list;
}

int run(const Arguments& arguments) {
  const std::string tool = arguments.text("TOOL");
  const importing::Imported made = importing::convert(tool, importing::gather(tool, arguments.all("PATH")));
  if (arguments.wants_json()) {
    print(pretty({{"spec", parse_json(made.json)}, {"yaml", made.yaml}, {"report", report_json(made.report)}}));
  } else {
    print(made.yaml);
    print_note(report_text(made.report));
  }
  return 0;
}

}  // namespace

std::vector<Command> import_commands() {
  return {{"import",
           "Print a spec from another tool's files, and report what differs",
           {{"TOOL", "Whose files they are", Takes::text, true, false, importing::tool_names()},
            {"PATH", "Files, folders of them, or - for stdin", Takes::file, true, true}},
           run}};
}

}  // namespace slipway::cli

// What commands print and ask. Results go to stdout; everything else goes to stderr.
#pragma once

#include "base/error.h"
#include "base/json_fwd.h"
#include "frontends/cli/command.h"

namespace slipway::cli {

void print(std::string_view text);
// As JSON or YAML if -o asked for one, and otherwise `text`.
void print_result(const Arguments& arguments, const Json& value, std::string_view text);
// For a result that is a document: YAML unless -o asked for JSON.
void print_document(const Arguments& arguments, const Json& value);

void print_note(std::string_view text);
// 2 for a refusal, 3 for a lock that another holds, and otherwise 1.
int exit_status(const Error& error);
void print_error(std::string_view message, std::string_view next_step);

// Text from a log or a server, with nothing in it that a terminal would obey.
std::string printable(std::string_view text);

// Columns padded to line up.
std::string table(const std::vector<Strings>& rows);

// Nothing if there is no terminal to ask on.
std::optional<bool> ask(const std::string& question);
// Returns if --yes was given or the answer is yes, and throws otherwise.
void confirm(const Arguments& arguments, const std::string& question);

// Before a credential is printed: if the output goes to a file, only its owner may read that.
void keep_output_private();

}  // namespace slipway::cli

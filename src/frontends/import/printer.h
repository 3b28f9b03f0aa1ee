// YAML as a person would write it: short things on one line, text in blocks, and comments.
#pragma once

#include <map>

#include "base/json_fwd.h"
#include "base/text.h"

namespace slipway::importing {

// `comments` are by JSON pointer, and each goes before what it points at.
std::string commented_yaml(const Json& document, const std::multimap<std::string, std::string>& comments);
// As lines of at most 120 columns, where the words allow.
std::string comment_lines(std::string_view text, size_t indent = 0);

}  // namespace slipway::importing

// JSON, for source files at the edges. Parsing and printing are compiled once, here.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/json_fwd.h"

namespace slipway {

// Throws an Error of kind `invalid`, which never quotes the text: it may hold a secret.
Json parse_json(std::string_view text);
// On one line, or indented with a final newline. Bytes that are not UTF-8 are replaced.
std::string compact(const Json& value);
std::string pretty(const Json& value);

// The value at a path such as "/status/conditions", or null where any part of it is missing. Null iterates as empty.
const Json& dig(const Json& value, std::string_view path);
// The string at a path, or "".
std::string dig_text(const Json& value, std::string_view path);
// The integer at a path, or 0.
int64_t dig_number(const Json& value, std::string_view path);

}  // namespace slipway

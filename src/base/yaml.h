// YAML as JSON values and back, for Slipway's own data files and for kubeconfigs. Specs have a stricter reader.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_fwd.h"

namespace slipway {

// An unquoted scalar: true, false or a number if it is spelled as JSON would print one, otherwise its own text. So
// "0644" and "1.30" are not changed into other numbers.
Json typed_scalar(const std::string& text);
// The same as kubectl and Helm read it, by YAML 1.1: "0644" is 420, and "yes" is true.
Json kubernetes_scalar(const std::string& text);

// Where the text has opened so many brackets that no real document could, if it does. yaml-cpp keeps some 150 bytes for
// each until it is closed, and reports none of them before that, so this comes before any parsing.
std::optional<size_t> runaway_nesting(std::string_view text);

// One value for each document that is not empty. Quoted scalars are strings; plain ones follow `typed`.
std::vector<Json> parse_yaml(std::string_view text, Json (*typed)(const std::string&) = typed_scalar);

// Block style, quoting each string that any YAML reader could take for something else.
std::string to_yaml(const Json& value);

}  // namespace slipway

// Small operations on text.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slipway {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
// Keeps empty pieces.
Strings split(std::string_view text, char separator);
// Splits on white space and drops empty pieces.
Strings words(std::string_view text);
std::string join(const Strings& pieces, std::string_view separator);
bool contains(std::string_view text, std::string_view part);
bool is_one_of(std::string_view text, const Strings& choices);
// The last line that is not blank.
std::string last_line(std::string_view text);

// A decimal integer with nothing around it.
std::optional<int64_t> parse_integer(std::string_view text);

// "1 node", "2 nodes".
std::string count_of(size_t count, std::string_view noun);

// "512 kB", "1.5 GB".
std::string format_size(int64_t bytes);

// The choice that `typed` is most likely a slip for, if any is close.
std::optional<std::string> closest(std::string_view typed, const Strings& choices);

// RFC 1123: at most 63 lower-case letters, digits and inner hyphens.
bool is_dns_label(std::string_view text);
// Such labels joined by dots, at most 253 characters.
bool is_dns_name(std::string_view text);

// Replaces each ${name} in `pattern`. Values are not scanned again, so they stay text.
std::string expand(std::string_view pattern, const StringMap& values);

}  // namespace slipway

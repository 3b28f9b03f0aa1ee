// Files as editors save them, turned into plain text.
#pragma once

#include <string>
#include <string_view>

namespace slipway::spec {

// UTF-8 with LF line ends and no byte-order mark, from UTF-8 or UTF-16. Throws a Finding for a file that is too large
// or is not text.
std::string decode(std::string_view bytes, int source);
std::string decode_any_size(std::string_view bytes, int source);
// The same, with an Error that gives the line.
std::string decode_text(std::string_view bytes);

// The length of the UTF-8 character that `text` starts with, or 0 if it is malformed.
size_t character_length(std::string_view text);

// Any control character but tab, LF and CR.
bool is_control(char c);

}  // namespace slipway::spec

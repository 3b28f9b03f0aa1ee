// The model's values as JSON, for the store, a node's disk and the agent's API.
//
// Members' names are the keys, so renaming one changes a stored format. A key that is missing leaves the default, and
// one that is unknown is ignored: that is what lets two releases read each other.
#pragma once

#include <string>
#include <string_view>

namespace slipway {

// Defined for the types that codec.cpp lists.
template <typename T>
std::string encode(const T& value);
template <typename T>
T decode(std::string_view text);

// The same, as a file with a format version.
template <typename T>
std::string encode_stored(const T& value);
// `what` names the file in errors. A newer format is refused.
template <typename T>
T decode_stored(std::string_view text, const std::string& what);

}  // namespace slipway

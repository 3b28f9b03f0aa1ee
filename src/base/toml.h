// TOML, which is what containerd's configuration is written in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slipway {

// The library recurses once for each part of a dotted key, with no limit of its own.
constexpr int kMaxTomlDots = 2000;

// What is wrong with `text`, to follow a subject: "is not TOML (its line 1: ...". Ask before merging users' text.
std::optional<std::string> toml_problem(std::string_view text);

// `overlay` merged into `base`, table by table. Other values are replaced.
std::string merge_toml(std::string_view base, std::string_view overlay);

// The same document as JSON text. Dates and times become strings.
std::string toml_as_json(std::string_view text);

}  // namespace slipway

// Release numbers of the form MAJOR.MINOR.PATCH.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace slipway {

struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  // Takes "1.34.3" and "v1.34.3".
  static std::optional<Version> parse(std::string_view text);
  // The first release number inside other text, such as "1.6.20~ds1-1" or a program's --version line.
  static std::optional<Version> find(std::string_view text);
  std::string str() const;
  // "1.34".
  std::string series() const { return std::to_string(major) + "." + std::to_string(minor); }
  auto operator<=>(const Version&) const = default;
};

// Slipway's own release.
std::string_view slipway_version();

}  // namespace slipway

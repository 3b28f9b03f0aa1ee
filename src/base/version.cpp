#include "base/version.h"

#include <fmt/core.h>

#include "base/text.h"

namespace slipway {

std::optional<Version> Version::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const std::string& piece : split(text, '.')) {
    const auto number = parse_integer(piece);
    if (!number || piece.starts_with('-') || *number > 99999) return std::nullopt;
    numbers.push_back(static_cast<int>(*number));
  }
  if (numbers.size() != 3) return std::nullopt;
  return Version{numbers[0], numbers[1], numbers[2]};
}

std::optional<Version> Version::find(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  for (size_t start = text.find_first_of(kDigits); start != std::string_view::npos;) {
    const size_t end = text.find_first_not_of("0123456789.", start);
    if (auto version = parse(text.substr(start, end - start))) return version;
    start = text.find_first_of(kDigits, end);
  }
  return std::nullopt;
}

std::string Version::str() const { return fmt::format("{}.{}.{}", major, minor, patch); }

std::string_view slipway_version() { return SLIPWAY_VERSION; }

}  // namespace slipway

#include "base/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"

namespace slipway {
namespace {

toml::table parse(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(ErrorKind::invalid, "line {}: {}", error.source().begin.line, error.description());
  }
}

void merge(toml::table& base, const toml::table& overlay) {
  for (const auto& [key, value] : overlay) {
    toml::table* existing = base.get_as<toml::table>(key);
    if (existing != nullptr && value.is_table()) {
      merge(*existing, *value.as_table());
    } else {
      base.insert_or_assign(key, value);
    }
  }
}

}  // namespace

std::optional<std::string> toml_problem(std::string_view text) {
  if (std::ranges::count(text, '.') > kMaxTomlDots)
    return fmt::format("has more than {} dots, so its keys could nest too deeply; shorten it", kMaxTomlDots);
  try {
    parse(text);
    return std::nullopt;
  } catch (const Error& error) {
    return fmt::format("is not TOML (its {}); mend that line", error.what());
  }
}

std::string merge_toml(std::string_view base, std::string_view overlay) {
  toml::table merged = parse(base);
  merge(merged, parse(overlay));
  std::ostringstream text;
  text << toml::toml_formatter(merged, toml::format_flags::indent_sub_tables) << '\n';
  return text.str();
}

std::string toml_as_json(std::string_view text) {
  std::ostringstream json;
  json << toml::json_formatter(parse(text));
  return json.str();
}

}  // namespace slipway

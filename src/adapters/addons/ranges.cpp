#include "adapters/addons/ranges.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace slipway::addons {
namespace {

// Numbers come before words, and no suffix after any.
auto rank_of(std::string_view text) {
  text = trim(text).substr(0, trim(text).find('+'));
  const size_t dash = std::min(text.find('-'), text.size());
  const std::string numbers(text.substr(0, dash));
  std::optional<Version> version;
  for (const char* rest : {"", ".0", ".0.0"}) version = version ? version : Version::parse(numbers + rest);
  if (!version) throw Error(ErrorKind::invalid, "\"{}\" is not a version such as 1.2.3", text);
  std::vector<std::tuple<bool, int64_t, std::string>> suffix;
  for (const std::string& part : dash == text.size() ? Strings{} : split(text.substr(dash + 1), '.'))
    suffix.emplace_back(!parse_integer(part), parse_integer(part).value_or(0), part);
  return std::tuple(*version, suffix.empty(), suffix);
}

bool is_within(Version release, const std::string& sign, std::string bound) {
  // A wildcard leaves the rest out of the comparison.
  if (const size_t wild = bound.find(".x"); wild != std::string::npos) {
    bound.resize(wild);
    release = {release.major, contains(bound, ".") ? release.minor : 0, 0};
  }
  const std::strong_ordering order = compare_releases(release.str(), bound);
  if (is_one_of(sign, {"", "=", "=="})) return is_eq(order);
  if (is_one_of(sign, {"!", "!="})) return is_neq(order);
  if (sign == "<" || sign == "<=") return is_lt(order) || (is_eq(order) && sign == "<=");
  if (sign == ">" || sign == ">=") return is_gt(order) || (is_eq(order) && sign == ">=");
  throw Error(ErrorKind::invalid, "\"{}\" is not a comparison", sign);
}

}  // namespace

std::strong_ordering compare_releases(std::string_view one, std::string_view other) {
  return rank_of(one) <=> rank_of(other);
}

bool is_in_range(const Version& release, std::string_view range) {
  bool any = false;
  bool all = true;
  std::string sign;
  for (const std::string& word : words(range)) {
    if (word == "||") {
      any = std::exchange(all, true) || any;
      continue;
    }
    const size_t bound = std::min(word.find_first_not_of("<>=!"), word.size());
    sign += word.substr(0, bound);
    if (bound < word.size()) all = is_within(release, std::exchange(sign, ""), word.substr(bound)) && all;
  }
  if (!sign.empty() || trim(range).starts_with("||") || trim(range).ends_with("||"))
    throw Error(ErrorKind::invalid, "\"{}\" lacks a version", range);
  return any || all;
}

}  // namespace slipway::addons

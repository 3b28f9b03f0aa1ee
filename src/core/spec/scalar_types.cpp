#include <algorithm>

#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/types.h"
#include "core/spec/withheld.h"

namespace slipway::spec {
namespace {

constexpr int kLastPort = 65535;
constexpr const char* kVersionPattern = R"(^v?[0-9]+\.[0-9]+\.[0-9]+$)";

int to_integer(const std::string& typed, int minimum, int maximum) {
  const auto number = parse_integer(typed);
  if (!number || *number < minimum || *number > maximum) {
    throw Error(ErrorKind::invalid, "{} is {}; use a whole number from {} to {}", in_quotes(typed),
                number ? "out of range" : "not valid", minimum, maximum);
  }
  if (typed.size() > 1 && typed[0] == '0') {
    throw Error(ErrorKind::invalid, "{} could be read as octal; write {}", in_quotes(typed), *number);
  }
  return static_cast<int>(*number);
}

bool to_boolean(const std::string& typed) {
  const std::string word = lower(typed);
  if (word == "true" || word == "false") return word == "true";
  throw Error(ErrorKind::invalid, "{} is not a boolean; write {}", in_quotes(typed),
              old_boolean(typed).value_or("true or false"));
}

Version to_version(const std::string& typed) {
  if (const auto parsed = Version::parse(typed)) return *parsed;
  auto nearest = Version::parse(typed + ".0");
  if (nearest && nearest->major == kDefaultKubernetes.major && nearest->minor == kDefaultKubernetes.minor) {
    nearest = kDefaultKubernetes;
  }
  if (!nearest) nearest = Version::find(typed);
  throw Error(ErrorKind::invalid, "{} is not a full release number; write MAJOR.MINOR.PATCH{}", in_quotes(typed),
              nearest ? ", such as " + nearest->str() : "");
}

size_t to_index(const std::string& typed, const Strings& choices) {
  const auto found = std::ranges::find(choices, typed);
  if (found != choices.end()) return found - choices.begin();
  throw Error(ErrorKind::invalid, "unknown value {}; {}", in_quotes(typed), suggest(typed, choices));
}

}  // namespace

std::optional<std::string_view> old_boolean(std::string_view word) {
  const std::string folded = lower(word);
  if (folded == "yes" || folded == "on") return "true";
  if (folded == "no" || folded == "off") return "false";
  return std::nullopt;
}

Binding harmless_text(std::string& value) {
  return {
      .type = "text", .set = [&value](const std::string& typed) { value = typed; }, .get = [&value] { return value; }};
}

Binding text(std::string& value) {
  Binding binding = harmless_text(value);
  binding.withhold = [&value] {
    if (!value.empty()) value = kWithheld;
  };
  return binding;
}

Binding checked_text(std::string& value, std::string type, std::string (*canonical)(const std::string&)) {
  return {.type = std::move(type),
          .set = [&value, canonical](const std::string& typed) { value = canonical(typed); },
          .get = [&value] { return value.empty() ? std::nullopt : std::optional(value); },
          .withhold = [&value] { value = withheld_url(value); }};
}

Binding constant(const std::string& only) {
  return indexed_choice({only}, 0, [](size_t) {});
}

Binding boolean(bool& value) {
  return {.shape = Shape::boolean,
          .type = "boolean",
          .set = [&value](const std::string& typed) { value = to_boolean(typed); },
          .get = [&value] { return value ? "true" : "false"; }};
}

Binding boolean(std::optional<bool>& value) {
  return {.shape = Shape::boolean,
          .type = "boolean",
          .set = [&value](const std::string& typed) { value = to_boolean(typed); },
          .get = [&value] { return value ? std::optional<std::string>(*value ? "true" : "false") : std::nullopt; }};
}

Binding integer(int& value, int minimum, int maximum) {
  return {.shape = Shape::integer,
          .type = fmt::format("integer, {} to {}", minimum, maximum),
          .set = [&value, minimum, maximum](const std::string& typed) { value = to_integer(typed, minimum, maximum); },
          .get = [&value] { return std::to_string(value); },
          .minimum = minimum,
          .maximum = maximum};
}

Binding port(int& value) {
  Binding binding = integer(value, 1, kLastPort);
  binding.type = "port";
  return binding;
}

Binding integer(std::optional<int>& value, int minimum, int maximum) {
  return {.shape = Shape::integer,
          .type = fmt::format("integer, {} to {}", minimum, maximum),
          .set = [&value, minimum, maximum](const std::string& typed) { value = to_integer(typed, minimum, maximum); },
          .get = [&value] { return value ? std::optional(std::to_string(*value)) : std::nullopt; },
          .minimum = minimum,
          .maximum = maximum};
}

Binding port(std::optional<int>& value) {
  Binding binding = integer(value, 1, kLastPort);
  binding.type = "port";
  return binding;
}

Binding duration(Duration& value, Duration shortest, Duration longest) {
  const std::string range = fmt::format("{} to {}", format_duration(shortest), format_duration(longest));
  const auto set = [=, &value](const std::string& typed) {
    const auto parsed = parse_duration(typed);
    if (!parsed) {
      throw Error(ErrorKind::invalid,
                  "{} is not a duration; write whole numbers with units, such as 500ms, 1h30m or 7d", in_quotes(typed));
    }
    if (*parsed < shortest || *parsed > longest) {
      throw Error(ErrorKind::invalid, "{} is out of range; use {}", in_quotes(typed), range);
    }
    value = *parsed;
  };
  return {.type = "duration, " + range,
          .set = set,
          .get = [&value] { return format_duration(value); },
          .pattern = "^([0-9]+(ms|s|m|h|d))+$"};
}

Binding version(Version& value) {
  return {.type = "version",
          .set = [&value](const std::string& typed) { value = to_version(typed); },
          .get = [&value] { return value.str(); },
          .pattern = kVersionPattern};
}

Binding version(std::optional<Version>& value) {
  return {.type = "version",
          .set = [&value](const std::string& typed) { value = to_version(typed); },
          .get = [&value] { return value ? std::optional(value->str()) : std::nullopt; },
          .pattern = kVersionPattern};
}

Binding choice(std::string& value, const Strings& choices) {
  return {.type = "text",
          .set = [=, &value](const std::string& typed) { value = choices[to_index(typed, choices)]; },
          .get = [&value] { return value; },
          .choices = choices};
}

Binding indexed_choice(const Strings& choices, size_t index, std::function<void(size_t)> set) {
  return {.type = "text",
          .set = [=, set = std::move(set)](const std::string& typed) { set(to_index(typed, choices)); },
          .get = [current = choices.at(index)] { return current; },
          .choices = choices};
}

}  // namespace slipway::spec

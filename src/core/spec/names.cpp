#include "core/spec/names.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "core/spec/findings.h"

namespace slipway::spec {
namespace {

bool is_alphanumeric(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

// Letters and digits, with "-", "_" and "." between them.
bool is_word(std::string_view text) {
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; });
}

std::string nearest_label(std::string_view name, size_t longest) {
  std::string label;
  for (const char c : name) {
    if (label.size() == longest) break;
    if (is_alphanumeric(c)) {
      label += c;
    } else if (!label.empty() && label.back() != '-') {
      label += '-';
    }
  }
  if (label.ends_with('-')) label.pop_back();
  return label.empty() ? "demo" : label;
}

}  // namespace

std::string canonical_name(std::string_view what, std::string_view typed) {
  std::string name = lower(trim(typed));
  const size_t longest = contains(what, "cluster") ? kMaxClusterName : kMaxDnsLabel;
  if (name.size() <= longest && is_dns_label(name)) return name;
  throw Error(ErrorKind::invalid,
              "{} is not a valid {}, which is 1 to {} letters, digits and inner hyphens; try \"{}\"", in_quotes(typed),
              what, longest, nearest_label(lower(redacted(name)), longest));
}

std::string canonical_dns_name(std::string_view typed) {
  std::string name = lower(trim(typed));
  if (name.ends_with('.')) name.pop_back();
  if (is_dns_name(name)) return name;
  throw Error(ErrorKind::invalid, "{} is not a DNS name; use letters, digits, hyphens and dots, with no scheme or port",
              in_quotes(typed));
}

void check_label_key(const std::string& key) {
  const size_t slash = key.find('/');
  const std::string name = slash == std::string::npos ? key : key.substr(slash + 1);
  if (name.size() <= 63 && is_word(name) && (slash == std::string::npos || is_dns_name(key.substr(0, slash)))) return;
  throw Error(ErrorKind::invalid,
              "{} is not a valid key; use at most 63 letters, digits and inner \"-_.\", after an optional lower-case "
              "prefix such as \"example.com/\"",
              in_quotes(key));
}

void check_label_value(const std::string& value) {
  if (value.empty() || (value.size() <= 63 && is_word(value))) return;
  throw Error(ErrorKind::invalid, "{} is not a valid value; use at most 63 letters, digits and inner \"-_.\"",
              in_quotes(value));
}

void check_flag_name(const std::string& name) {
  if (is_word(name)) return;
  const std::string bare = name.substr(std::min(name.find_first_not_of('-'), name.size()));
  if (is_word(bare)) {
    throw Error(ErrorKind::invalid, "{} is not a flag name; drop the leading dashes: {}", in_quotes(name),
                in_quotes(bare));
  }
  throw Error(ErrorKind::invalid, "{} is not a flag name; write NAME: VALUE, with no \"=\" or space in the name",
              in_quotes(name));
}

void check_feature_gate_name(const std::string& name) {
  if (!name.empty() && std::ranges::all_of(name, is_alphanumeric)) return;
  throw Error(ErrorKind::invalid,
              "{} is not the name of a feature gate; write NAME: true, with only letters and digits", in_quotes(name));
}

}  // namespace slipway::spec

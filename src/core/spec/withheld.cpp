#include "core/spec/withheld.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "core/spec/dump.h"
#include "core/spec/fields.h"

namespace slipway::spec {
namespace {

// Masking shorter text would make a log unreadable.
constexpr size_t kShortestMasked = 8;

void withhold_all(const Binding& binding) {
  if (binding.withhold) binding.withhold();
  for (const Field& field : binding.fields) withhold_all(field.value);
  if (!binding.entries) return;
  for (const Field& entry : binding.entries().value_or(std::vector<Field>())) withhold_all(entry.value);
}

bool is_same_item(const Json& one, const Json& other) {
  return std::ranges::all_of(Strings{"/name", "/path", "/metadata/name"},
                             [&](const std::string& key) { return dig(one, key) == dig(other, key); });
}

// `masked` is `whole` with its placeholders, so the two have the same shape above those.
void fill_in(Json& partial, const Json& masked, const Json& whole) {
  if (partial == masked) {
    partial = whole;
  } else if (partial.is_object() && masked.is_object()) {
    for (const auto& [key, value] : partial.items()) {
      if (masked.contains(key) && whole.contains(key)) fill_in(value, masked[key], whole[key]);
    }
  } else if (partial.is_array() && masked.is_array()) {
    for (Json& item : partial) {
      const auto twin = std::ranges::find_if(masked, [&](const Json& other) { return is_same_item(item, other); });
      if (twin != masked.end() && item.is_object()) fill_in(item, *twin, whole[twin - masked.begin()]);
    }
  }
}

void collect_lines(const Json& value, std::set<std::string>& lines) {
  if (value.is_structured()) {
    for (const Json& child : value) collect_lines(child, lines);
  } else if (value.is_string()) {
    for (const std::string& line : split(value.get<std::string>(), '\n')) {
      lines.emplace(trim(line));
      // A program that has parsed the line repeats only its value.
      const Strings quoted = split(line, '"');
      for (size_t i = 1; i < quoted.size(); i += 2) lines.insert(quoted[i]);
    }
  }
}

}  // namespace

Spec withheld(Spec spec) {
  withhold_all(declare(spec));
  return spec;
}

Spec filled_from(const Spec& partial, const Spec& other) {
  Json frozen = parse_json(freeze(partial));
  fill_in(frozen["cluster"], to_json(withheld(other)), to_json(other));
  return thaw(compact(frozen));
}

Strings withheld_lines(Spec spec) {
  // Only Helm sees these, and they are full of words such as "kube-system".
  for (AddonSpec& addon : spec.addons) addon.values = {};
  std::set<std::string> lines;
  collect_lines(to_json(spec), lines);
  const std::string open = compact(to_json(withheld(spec)));
  Strings found;
  for (const std::string& line : lines) {
    if (line.size() >= kShortestMasked && !contains(open, line)) found.push_back(line);
  }
  std::ranges::stable_sort(found, std::greater(), &std::string::size);
  return found;
}

std::string withheld_url(std::string text) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) return text;
  if (const size_t query = text.find('?'); query != std::string::npos) text = text.substr(0, query + 1) + kWithheld;
  const size_t host = text.find("://") + 3;
  const size_t at = text.rfind('@', text.find('/', host));
  return at == std::string::npos ? text : text.substr(0, host) + kWithheld + text.substr(at);
}

}  // namespace slipway::spec

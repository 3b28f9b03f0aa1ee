#include "core/spec/free_form.h"

#include <map>

#include "base/json.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

// Decimal numbers only. Readers disagree about 0644, 0x1f and 1_000, so those stay text.
std::optional<std::string> as_number(std::string text) {
  if (text.empty() || text.find_first_not_of("+-.0123456789eE") != std::string::npos) return std::nullopt;
  const size_t first = text[0] == '+' || text[0] == '-' ? 1 : 0;
  if (text[first] == '-') return std::nullopt;
  if (text[first] == '.') text.insert(first, "0");
  if (text[0] == '+') text.erase(0, 1);
  if (!Json::accept(text)) return std::nullopt;
  const Json number = parse_json(text);
  const bool too_long = number.is_number_float() && text.find_first_of(".eE") == std::string::npos;
  return too_long ? std::nullopt : std::optional(compact(number));
}

std::string scalar_json(const Node& node, const std::string& path, Findings& findings) {
  if (node.quoted) return compact(node.text);
  if (std::string word = lower(node.text); word == "true" || word == "false") return word;
  if (const auto meant = old_boolean(node.text)) {
    findings.add(node.at, "{}: {} could be a boolean or text; write {}, or put it in quotes", path, node.text, *meant);
  }
  return as_number(node.text).value_or(compact(node.text));
}

}  // namespace

std::string free_form_json(const Node& node, const std::string& path, Findings& findings) {
  Strings parts;
  if (node.kind == Node::Kind::list) {
    for (const NodePtr& item : node.items) parts.push_back(free_form_json(*item, path, findings));
    return "[" + join(parts, ",") + "]";
  }
  if (node.kind == Node::Kind::map) {
    std::map<std::string_view, const Node*> sorted;
    for (const Entry& entry : node.entries) sorted[entry.key] = entry.value.get();
    for (const auto& [key, value] : sorted)
      parts.push_back(compact(key) + ":" + free_form_json(*value, path, findings));
    return "{" + join(parts, ",") + "}";
  }
  return node.kind == Node::Kind::scalar ? scalar_json(node, path, findings) : "null";
}

}  // namespace slipway::spec

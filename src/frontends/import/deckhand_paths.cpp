#include "frontends/import/deckhand_paths.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <span>

#include "base/error.h"

namespace slipway::importing {
namespace {

using Kind = spec::Node::Kind;
using spec::NodePtr;

constexpr size_t kLongestPath = 32;
constexpr size_t kLongestPattern = 1024;
constexpr int64_t kLargestIndex = 5000;

// Takes a key, quoted or not, from the front.
std::optional<std::string> take_key(std::string_view& rest) {
  const bool is_quoted = rest.starts_with('\'') || rest.starts_with('"');
  const size_t end = is_quoted ? rest.find(rest.front(), 1) : std::min(rest.find_first_of(".[]"), rest.size());
  if (end == std::string_view::npos || end == 0) return std::nullopt;
  std::string key(is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end));
  rest.remove_prefix(end + (is_quoted ? 1 : 0));
  return key;
}

NodePtr edited(Source& source, const NodePtr& node, std::span<const Path::value_type> path, const NodePtr& value,
               spec::Position at) {
  if (path.empty()) return value;
  const std::string* key = std::get_if<std::string>(&path.front());
  const Kind kind = key != nullptr ? Kind::map : Kind::list;
  spec::Node copy = node && node->kind == kind ? *node : spec::Node{kind, at};
  source.spend(1 + (copy.items.size() + copy.entries.size()) / 4);
  if (key != nullptr) {
    auto entry = std::ranges::find(copy.entries, *key, &spec::Entry::key);
    if (entry == copy.entries.end()) entry = copy.entries.insert(entry, {*key, at});
    entry->value = edited(source, entry->value, path.subspan(1), value, at);
    if (!entry->value) copy.entries.erase(entry);
  } else {
    const size_t index = std::get<size_t>(path.front());
    source.spend(index / 4);
    if (copy.items.size() <= index) copy.items.resize(index + 1, spec::share({Kind::map, at}));
    copy.items[index] = edited(source, copy.items[index], path.subspan(1), value, at);
    std::erase(copy.items, nullptr);
  }
  return spec::share(std::move(copy));
}

template <typename Use>
auto with_regex(const std::string& pattern, Use use) {
  try {
    if (pattern.size() > kLongestPattern) throw std::runtime_error("it is too long");
    // As Python reads one.
    return use(boost::regex(pattern, boost::regex::perl | boost::regex::no_mod_m | boost::regex::no_mod_s));
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::invalid, "the pattern is malformed, or takes too long to match");
  }
}

NodePtr replaced(Source& source, const NodePtr& node, const boost::regex& pattern, const std::string& replacement,
                 int depth) {
  source.spend(1 + node->text.size() / 16);
  if (node->kind != Kind::scalar && depth == 0) return node;
  spec::Node copy = *node;
  if (node->kind == Kind::scalar) {
    copy.text.clear();
    auto rest = node->text.begin();
    for (boost::sregex_iterator match(rest, node->text.end(), pattern); match != boost::sregex_iterator(); ++match) {
      source.spend(1 + replacement.size() / 4);
      copy.text.append(rest, (*match)[0].first).append(replacement);
      rest = (*match)[0].second;
      copy.quoted = true;
    }
    copy.text.append(rest, node->text.end());
  }
  for (NodePtr& item : copy.items) item = replaced(source, item, pattern, replacement, depth - 1);
  for (spec::Entry& entry : copy.entries) entry.value = replaced(source, entry.value, pattern, replacement, depth - 1);
  return spec::share(std::move(copy));
}

}  // namespace

std::optional<Path> parse_path(std::string_view text) {
  text = trim(text);
  if (text.starts_with('$')) text.remove_prefix(1);
  if (text == ".") return Path();
  Path path;
  while (!text.empty() && path.size() < kLongestPath) {
    if (text.starts_with(".[")) text.remove_prefix(1);
    const bool in_brackets = text.starts_with('[');
    if (in_brackets || text.starts_with('.')) text.remove_prefix(1);
    const bool is_quoted = text.starts_with('\'') || text.starts_with('"');
    const auto key = take_key(text);
    if (!key || (!is_quoted && contains(*key, "*")) || (in_brackets && !text.starts_with(']'))) return std::nullopt;
    if (in_brackets) text.remove_prefix(1);
    const int64_t index = parse_integer(*key).value_or(-1);
    if (in_brackets && !is_quoted && (index < 0 || index > kLargestIndex)) return std::nullopt;
    in_brackets && !is_quoted ? path.emplace_back(static_cast<size_t>(index)) : path.emplace_back(*key);
  }
  return text.empty() ? std::optional(path) : std::nullopt;
}

NodePtr node_at(const NodePtr& root, const Path& path) {
  NodePtr node = root;
  for (const auto& part : path) {
    if (!node) break;
    if (const std::string* key = std::get_if<std::string>(&part)) {
      const spec::Entry* entry = node->find(*key);
      node = entry != nullptr ? entry->value : nullptr;
    } else {
      node = std::get<size_t>(part) < node->items.size() ? node->items[std::get<size_t>(part)] : nullptr;
    }
  }
  return node && !node->is_absent() ? node : nullptr;
}

NodePtr with_node(Source& source, const NodePtr& root, const Path& path, const NodePtr& value) {
  const NodePtr result = edited(source, root, path, value, value ? value->at : root->at);
  return result ? result : spec::share({Kind::map, root->at});
}

NodePtr with_pattern_replaced(Source& source, const NodePtr& node, const std::string& pattern,
                              const std::string& replacement, int depth) {
  // Substitutions can nest without end.
  const int levels = depth < 0 || depth > 64 ? 64 : depth;
  return with_regex(
      pattern, [&](const boost::regex& compiled) { return replaced(source, node, compiled, replacement, levels); });
}

std::string matched_part(const std::string& text, const std::string& pattern, int group) {
  return with_regex(pattern, [&](const boost::regex& compiled) {
    boost::smatch match;
    return boost::regex_search(text, match, compiled) ? match.str(group) : text;
  });
}

}  // namespace slipway::importing

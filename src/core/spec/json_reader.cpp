// JSON has its own reader, since yaml-cpp refuses some of it: surrogate pairs, and a line break before a colon.
#include "base/json.h"
#include "core/spec/document.h"
#include "core/spec/tree_builder.h"

namespace slipway::spec {
namespace {

// `rest` starts at a string, a number or a keyword of well-formed JSON.
std::string_view scalar_token(std::string_view rest) {
  if (rest[0] != '"') return rest.substr(0, rest.find_first_of(" \t\n,]}"));
  size_t end = 1;
  while (rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  return rest.substr(0, end + 1);
}

Node scalar(std::string_view token, Position at) {
  if (token[0] == '"') return {Node::Kind::scalar, at, parse_json(token).get<std::string>(), true};
  return {token == "null" ? Node::Kind::null : Node::Kind::scalar, at, std::string(token)};
}

}  // namespace

NodePtr read_json(const std::string& text, int source, Findings& findings, bool last_wins) {
  if (!Json::accept(text)) return nullptr;
  TreeBuilder builder(findings, last_wins);
  Position at{source};
  for (std::string_view rest = text; !rest.empty();) {
    const char c = rest[0];
    size_t length = 1;
    if (c == '{' || c == '[') {
      builder.open(c == '{' ? Node::Kind::map : Node::Kind::list, at);
    } else if (c == '}' || c == ']') {
      builder.close();
    } else if (c == '\n') {
      at = {source, at.line + 1, 0};
    } else if (c != ' ' && c != '\t' && c != ',' && c != ':') {
      const std::string_view token = scalar_token(rest);
      builder.leaf(scalar(token, at));
      length = token.size();
    }
    at.column += static_cast<int>(length);
    rest.remove_prefix(length);
  }
  return builder.root();
}

}  // namespace slipway::spec

// A parsed document: scalars as the text that was typed, and the position of everything.
#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace slipway::spec {

struct Position {
  int source = 0;  // an index into the sources
  int line = 1;
  int column = 1;
  auto operator<=>(const Position&) const = default;
};

struct Node;
// Aliases and overlays share nodes rather than copy them.
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  Position at;
  NodePtr value;
  bool repeated = false;  // the file gave the key again, so this may not be the value that was meant
};

struct Node {
  enum class Kind {
    blank,  // nothing after the colon
    null,   // "null" or "~"
    scalar,
    list,
    map,
    refused,  // a finding has been made about it already
  };

  Kind kind = Kind::blank;
  Position at;
  std::string text;
  bool quoted = false;
  std::vector<NodePtr> items;
  std::vector<Entry> entries;

  bool is_absent() const { return kind == Kind::blank || kind == Kind::null; }

  const Entry* find(std::string_view key) const {
    for (const Entry& entry : entries) {
      if (entry.key == key) return &entry;
    }
    return nullptr;
  }

  // The text of a map's scalar, or "".
  std::string text_of(std::string_view key) const {
    const Entry* entry = find(key);
    return entry != nullptr && entry->value->kind == Kind::scalar ? entry->value->text : "";
  }
};

inline NodePtr share(Node node) { return std::make_shared<const Node>(std::move(node)); }

}  // namespace slipway::spec

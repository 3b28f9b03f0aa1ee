// Builds a tree from a parser's events. Aliases, merge keys, repeated keys and the limits on size are dealt with here.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/spec/findings.h"
#include "core/spec/tree.h"

namespace slipway::spec {

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxEntries = 5000;  // of one list or map
// With aliases expanded.
constexpr size_t kMaxValues = 200'000;
constexpr size_t kMaxTextSize = size_t{4} << 20;

// Throws a Finding as soon as a limit is passed. An anchor is a number that the parser gives, or 0 for none.
class TreeBuilder {
 public:
  // With `last_wins`, a repeated key is no finding, and its entry has the last value.
  explicit TreeBuilder(Findings& findings, bool last_wins = false) : findings_(findings), last_wins_(last_wins) {}

  void leaf(Node node, size_t anchor = 0);
  void open(Node::Kind kind, Position at, size_t anchor = 0);
  void close();
  void alias(Position at, size_t anchor);

  bool expects_key() const { return !open_.empty() && open_.back().node.kind == Node::Kind::map && !open_.back().key; }
  // Null until a document is complete.
  const NodePtr& root() const { return root_; }

 private:
  // A node, with the size that it would have if its aliases were copies.
  struct Subtree {
    NodePtr node;
    size_t values = 1;
    size_t text_size = 0;
    size_t depth = 0;
  };
  struct Collection {
    Node node;
    size_t anchor = 0;
    Subtree size;
    NodePtr key;                          // awaits its value
    std::map<std::string, size_t> index;  // of node.entries
    std::vector<NodePtr> merged;
  };

  void charge(const Subtree& subtree, Position at);
  void attach(const Subtree& subtree, size_t anchor);
  void add_entry(Collection& map, const Node& key, const NodePtr& value);

  Findings& findings_;
  bool last_wins_;
  std::vector<Collection> open_;
  std::map<size_t, Subtree> anchors_;
  size_t values_ = 0;
  size_t text_size_ = 0;
  NodePtr root_;
};

}  // namespace slipway::spec

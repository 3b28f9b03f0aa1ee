#include "core/spec/tree_builder.h"

#include <algorithm>

#include "core/spec/decode.h"

namespace slipway::spec {
namespace {

using Kind = Node::Kind;

}  // namespace

void TreeBuilder::leaf(Node node, size_t anchor) {
  if (std::ranges::any_of(node.text, is_control)) {
    findings_.add(node.at, "an escape in this text gives a control character or NUL; remove it, or use single quotes");
    node.kind = Kind::refused;
  }
  Subtree subtree{.text_size = node.text.size()};
  subtree.node = share(std::move(node));
  charge(subtree, subtree.node->at);
  attach(subtree, anchor);
}

void TreeBuilder::open(Kind kind, Position at, size_t anchor) {
  const Subtree empty{.depth = 1};
  charge(empty, at);
  open_.push_back({.node = {kind, at}, .anchor = anchor, .size = empty});
}

void TreeBuilder::close() {
  Collection done = std::move(open_.back());
  open_.pop_back();
  for (const NodePtr& map : done.merged) {
    for (const Entry& entry : map->entries) {
      if (done.index.emplace(entry.key, 0).second) done.node.entries.push_back(entry);
    }
  }
  if (done.node.items.size() + done.node.entries.size() > kMaxEntries) {
    throw Finding{done.node.at, fmt::format("this has more entries than the limit of {}; shorten it", kMaxEntries)};
  }
  done.size.node = share(std::move(done.node));
  attach(done.size, done.anchor);
}

void TreeBuilder::alias(Position at, size_t anchor) {
  const auto target = anchors_.find(anchor);
  if (target == anchors_.end()) {
    throw Finding{at, "this alias is recursive: it lies inside the value that it names; move it out"};
  }
  charge(target->second, at);
  attach(target->second, 0);
}

void TreeBuilder::charge(const Subtree& subtree, Position at) {
  if (open_.size() + subtree.depth > kMaxDepth) {
    throw Finding{at, fmt::format("the nesting is deeper than the limit of {} levels; flatten it", kMaxDepth)};
  }
  values_ += subtree.values;
  text_size_ += subtree.text_size;
  if (values_ > kMaxValues || text_size_ > kMaxTextSize) {
    throw Finding{at, fmt::format("with aliases expanded, the file passes the limit of {} values or {} MiB of text; "
                                  "use fewer values or aliases",
                                  kMaxValues, kMaxTextSize >> 20)};
  }
}

void TreeBuilder::attach(const Subtree& subtree, size_t anchor) {
  if (anchor != 0) anchors_[anchor] = subtree;
  if (open_.empty()) {
    root_ = subtree.node;
    return;
  }
  Collection& parent = open_.back();
  parent.size.values += subtree.values;
  parent.size.text_size += subtree.text_size;
  parent.size.depth = std::max(parent.size.depth, subtree.depth + 1);
  if (parent.node.kind == Kind::list) {
    parent.node.items.push_back(subtree.node);
  } else if (!parent.key) {
    parent.key = subtree.node;
  } else {
    add_entry(parent, *std::exchange(parent.key, nullptr), subtree.node);
  }
}

void TreeBuilder::add_entry(Collection& map, const Node& key, const NodePtr& value) {
  if (key.kind == Kind::refused) return;
  if (key.kind == Kind::list || key.kind == Kind::map || key.kind == Kind::blank) {
    throw Finding{key.at,
                  "a key must be plain text; fill in any {{ template }}, and quote text that starts with { or ["};
  }
  if (key.text == "<<" && !key.quoted) {
    for (const NodePtr& other : value->kind == Kind::list ? value->items : std::vector{value}) {
      if (other->kind != Kind::map) throw Finding{key.at, "\"<<\" merges only maps; write <<: *NAME for a map &NAME"};
      map.merged.push_back(other);
    }
    return;
  }
  const auto [known, is_new] = map.index.emplace(key.text, map.node.entries.size());
  if (is_new) {
    map.node.entries.push_back({key.text, key.at, value});
    return;
  }
  Entry& first = map.node.entries[known->second];
  first.repeated = true;
  if (last_wins_) return void(first.value = value);
  findings_.add(key.at, "duplicate key {}, first given on line {}; keep one of them", in_quotes(key.text),
                first.at.line);
}

}  // namespace slipway::spec

// Deckhand's paths and patterns, over trees that are never changed: each edit gives a new root.
#pragma once

#include <functional>
#include <variant>

#include "frontends/import/source.h"

namespace slipway::importing {

// Keys and indexes.
using Path = std::vector<std::variant<std::string, size_t>>;

// ".", "$", ".a.b[0]", "$.a.'b.c'" or "a['b']". Nothing for what is none of these.
std::optional<Path> parse_path(std::string_view text);
// Null if there is nothing there.
spec::NodePtr node_at(const spec::NodePtr& root, const Path& path);
// Makes what leads to it. A null `value` deletes.
spec::NodePtr with_node(Source& source, const spec::NodePtr& root, const Path& path, const spec::NodePtr& value);

// These throw an Error for a pattern that is malformed, or takes too long.
// In a text, or in the texts down to `depth` levels below, where -1 is all of them.
spec::NodePtr with_pattern_replaced(Source& source, const spec::NodePtr& node, const std::string& pattern,
                                    const std::string& replacement, int depth);
// The whole text if the pattern does not match.
std::string matched_part(const std::string& text, const std::string& pattern, int group);

}  // namespace slipway::importing

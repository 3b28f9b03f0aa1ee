// One file's bytes as a tree, whether they are YAML or JSON.
#pragma once

#include <string>
#include <string_view>

#include "core/spec/findings.h"
#include "core/spec/tree.h"

namespace slipway::spec {

// A map, or null after a finding that leaves nothing to read.
NodePtr read_document(std::string_view bytes, int source, Findings& findings);

// Another tool's file: any number of documents, of any shape and size, in which the last of a repeated key counts.
std::vector<NodePtr> read_documents(std::string_view bytes, int source, Findings& findings);

// The steps, each on decoded text. They throw a Finding when they cannot go on.

// Null if the text is not JSON.
NodePtr read_json(const std::string& text, int source, Findings& findings, bool last_wins = false);
// Returns false after findings about tabs or no-break spaces. Tabs that cannot change the meaning become spaces.
bool check_indentation(std::string& text, int source, Findings& findings);
// Null if the text holds no document.
NodePtr read_yaml(std::string text, int source, Findings& findings);
std::vector<NodePtr> read_yaml_stream(std::string text, int source, Findings& findings);

}  // namespace slipway::spec

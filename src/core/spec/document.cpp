#include "core/spec/document.h"

#include "core/spec/decode.h"

namespace slipway::spec {

NodePtr read_document(std::string_view bytes, int source, Findings& findings) {
  try {
    std::string text = decode(bytes, source);
    NodePtr root = read_json(text, source, findings);
    if (!root) {
      if (!check_indentation(text, source, findings)) return nullptr;
      root = read_yaml(std::move(text), source, findings);
    }
    if (!root || root->is_absent())
      throw Finding{{source}, "the file is empty; `slipway init` prints one to start from"};
    if (root->kind == Node::Kind::map) return root;
    findings.add(root->at, "the file is not a map of fields; write lines of the form \"name: value\"");
  } catch (const Finding& finding) {
    findings.add(finding);
  }
  return nullptr;
}

std::vector<NodePtr> read_documents(std::string_view bytes, int source, Findings& findings) {
  try {
    std::string text = decode_any_size(bytes, source);
    if (NodePtr root = read_json(text, source, findings, true)) return {root};
    if (check_indentation(text, source, findings)) return read_yaml_stream(std::move(text), source, findings);
  } catch (const Finding& finding) {
    findings.add(finding);
  }
  return {};
}

}  // namespace slipway::spec

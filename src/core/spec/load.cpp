#include "core/spec/load.h"

#include "base/error.h"
#include "core/spec/addon_fields.h"
#include "core/spec/checks.h"
#include "core/spec/cloud_fields.h"
#include "core/spec/document.h"
#include "core/spec/overlay.h"
#include "core/spec/reader.h"
#include "core/spec/withheld.h"

namespace slipway::spec {
namespace {

// Another tool's file gets one finding, rather than one for each of its fields.
bool is_foreign(const Node& root, Findings& findings) {
  const std::string version = root.text_of("apiVersion");
  const std::string kind = root.text_of("kind");
  if (version.empty() || kind.empty() || contains(lower(version), "slipway") || lower(kind) == "cluster") return false;
  findings.add(root.find("kind")->value->at,
               "this file has kind {} and apiVersion {}; a spec has kind: Cluster and apiVersion: slipway/v1",
               in_quotes(kind), in_quotes(version));
  return true;
}

void refuse_placeholders(const Node& node, Findings& findings) {
  const auto check = [&](const std::string& text, Position at) {
    if (!contains(text, kWithheld)) return;
    findings.add(at,
                 "{} stands for a part that was left out when this spec was printed; print it again with "
                 "`slipway history REVISION`, with the store's key set",
                 kWithheld);
  };
  check(node.text, node.at);
  for (const NodePtr& item : node.items) refuse_placeholders(*item, findings);
  for (const Entry& entry : node.entries) {
    check(entry.key, entry.at);
    refuse_placeholders(*entry.value, findings);
  }
}

}  // namespace

Spec load(const std::vector<Source>& sources, const ReadFile& read_file, const ReadFile& digest_of) {
  if (sources.empty()) throw Error(ErrorKind::invalid, "no spec was given; name one with -f");
  Strings names;
  Strings directories;
  for (const Source& source : sources) {
    names.push_back(source.name);
    directories.push_back(source.directory);
  }
  Findings findings(std::move(names));

  NodePtr merged;
  bool all_read = true;
  for (size_t i = 0; i < sources.size(); ++i) {
    const NodePtr root = read_document(sources[i].bytes, static_cast<int>(i), findings);
    if (root) refuse_placeholders(*root, findings);
    if (!root || is_foreign(*root, findings)) {
      all_read = false;
    } else {
      merged = merged ? overlay(merged, root, findings) : root;
    }
  }
  // An unreadable file could have set or removed anything, so what the others add up to proves nothing.
  if (!all_read) findings.throw_if_any();

  Reader reader(std::move(directories), read_file, findings, digest_of);
  Spec spec = reader.read(*merged);
  settle_metrics(spec, reader.origins());
  check_across_fields({spec, reader.origins(), findings});
  findings.throw_if_any();
  list_network_addon(spec);
  list_cloud_addons(spec);
  return spec;
}

}  // namespace slipway::spec

#include "core/spec/references.h"

#include <algorithm>

#include "base/error.h"
#include "core/model/addons.h"
#include "core/spec/binding.h"
#include "core/spec/named_file.h"
#include "core/spec/names.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

using namespace reference;

// With the keys that each needs beside it.
const std::map<std::string, Strings> kReferences = {{kCluster, {}},
                                                    {kSecret, {}},
                                                    {kEnvironment, {}},
                                                    {kFile, {}},
                                                    {kSops, {"key"}},
                                                    {kPassword, {}},
                                                    {kCertificate, {"part", "names"}},
                                                    {kPrivateCertificate, {"part", "names"}},
                                                    {kJoin, {}}};

Strings keys_of(const auto& map) {
  Strings keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

std::string one_of(const std::string& typed, const Strings& choices) {
  if (is_one_of(typed, choices)) return typed;
  throw Error(ErrorKind::invalid, "{} is not known; {}", in_quotes(typed), suggest(typed, choices));
}

class Settler {
 public:
  Settler(const Strings& directories, Findings& findings) : directories_(directories), findings_(findings) {}

  NodePtr settle(Node node, const std::string& path) {
    const auto head =
        std::ranges::find_if(node.entries, [](const Entry& entry) { return kReferences.contains(entry.key); });
    if (head != node.entries.end()) return reference(node, head->key, path);
    for (size_t i = 0; i < node.items.size(); ++i) node.items[i] = settle(*node.items[i], item_path(path, i));
    for (Entry& entry : node.entries) {
      // Charts do take such keys as $schema and $patch.
      const auto guess = entry.key.starts_with('$') ? closest(entry.key, keys_of(kReferences)) : std::nullopt;
      if (guess && !is_one_of(entry.key, {"$ref", "$id", "$schema", "$patch", "$defs"}))
        findings_.add(entry.at, "{}: {} is no reference; did you mean {}?", path, in_quotes(entry.key), *guess);
      entry.value = settle(*entry.value, child_path(path, entry.key));
    }
    return share(std::move(node));
  }

 private:
  NodePtr reference(Node node, const std::string& kind, const std::string& path) {
    const Strings& others = kReferences.at(kind);
    for (const std::string& key : others) {
      if (node.find(key) == nullptr) findings_.add(node.at, "{}: {} needs `{}` beside it; add that", path, kind, key);
    }
    for (Entry& entry : node.entries) {
      try {
        if (entry.key != kind && !is_one_of(entry.key, others))
          throw Error(ErrorKind::invalid, "it cannot stand beside {}; remove it", kind);
        entry.value = is_one_of(entry.key, {kJoin, "names"}) ? list(*entry.value, entry.key, path)
                                                             : scalar(*entry.value, entry.key);
        if (entry.key == "part") {
          one_of(entry.value->text,
                 words(kind == kCertificate ? "certificate key ca" : "certificate key ca adminCertificate adminKey"));
        }
      } catch (const Error& error) {
        findings_.add(entry.at, "{}: {}", child_path(path, entry.key), error.what());
      }
    }
    return share(std::move(node));
  }

  NodePtr list(Node node, const std::string& key, const std::string& path) {
    if (node.items.empty()) throw Error(ErrorKind::invalid, "it takes a list of at least one item; write [...]");
    for (NodePtr& item : node.items) {
      const bool is_reference =
          std::ranges::any_of(item->entries, [](const Entry& entry) { return entry.key.starts_with('$'); });
      item = key == kJoin && is_reference ? settle(*item, child_path(path, key)) : scalar(*item, key);
    }
    return share(std::move(node));
  }

  NodePtr scalar(Node node, const std::string& key) const {
    if (node.kind != Node::Kind::scalar || (node.text.empty() && key != kJoin))
      throw Error(ErrorKind::invalid, "it takes one value; write one");
    std::string& text = node.text;
    if (key == kCluster && !text.starts_with(kCloudFact)) one_of(text, keys_of(cluster_facts({})));
    if (key == "names") subject_name(text).set(std::string(text));
    if (key == kSecret) text = canonical_name("secret name", text);
    if (is_one_of(key, {kPassword, kCertificate, kPrivateCertificate})) text = canonical_name("name", text);
    if (key == kFile || key == kSops) text = absolute_path(text, directories_.at(node.at.source));
    node.quoted = true;
    return share(std::move(node));
  }

  const Strings& directories_;
  Findings& findings_;
};

}  // namespace

NodePtr settle_references(const Node& values, const std::string& path, const Strings& directories, Findings& findings) {
  for (const Entry& entry : values.entries) {
    if (kReferences.contains(entry.key))
      findings.add(entry.at, "{}: {} stands for one value; put it under that value's key", path, entry.key);
  }
  return Settler(directories, findings).settle(values, path);
}

}  // namespace slipway::spec

#include "core/spec/overlay.h"

#include <map>

#include "core/spec/fields.h"

namespace slipway::spec {
namespace {

using Kind = Node::Kind;

// `base` is null where the overlay adds something, and `declared` is null inside maps that the user names the keys of.
NodePtr merge(const NodePtr& base, const NodePtr& over, const Binding* declared, Findings& findings);

NodePtr merge_maps(Node merged, const Node& over, const Binding* declared, Findings& findings) {
  std::map<std::string, size_t> index;
  for (size_t i = 0; i < merged.entries.size(); ++i) index[merged.entries[i].key] = i;
  for (const Entry& entry : over.entries) {
    const Field* field = declared != nullptr ? declared->field(entry.key) : nullptr;
    const auto [place, is_new] = index.emplace(entry.key, merged.entries.size());
    if (is_new) merged.entries.push_back({entry.key, entry.at});
    Entry& target = merged.entries[place->second];
    target.repeated = target.repeated || entry.repeated;

    // A misspelt field is kept for the reader to report, or its null would quietly remove nothing.
    const bool unknown = is_new && field == nullptr && declared != nullptr && declared->shape == Shape::object;
    if (entry.value->kind == Kind::null && !unknown) {
      target.value = nullptr;
    } else if (entry.value->kind == Kind::blank && !is_new && !target.value->is_absent()) {
      // Usually a section whose fields were commented out, which must not wipe the earlier file's.
      findings.add(entry.at, "{} has no value; give one, write null to remove the earlier file's, or delete this line",
                   in_quotes(entry.key));
    } else {
      target.value = merge(target.value, entry.value, field != nullptr ? &field->value : nullptr, findings);
      if (target.value->at.source == entry.at.source) target.at = entry.at;
    }
  }
  std::erase_if(merged.entries, [](const Entry& entry) { return !entry.value; });
  return share(std::move(merged));
}

std::string identity_of(const Node& item, const Binding& list, const Binding& sample) {
  std::string identity;
  for (const std::string& name : list.identity) {
    const std::string typed = lower(trim(item.text_of(name)));
    identity += (typed.empty() ? sample.field(name)->value.get().value_or("") : typed) + "\n";
  }
  return identity;
}

NodePtr merge_named_lists(Node merged, const Node& over, const Binding& list, Findings& findings) {
  const Binding sample = sample_item(list);
  std::map<std::string, size_t> unmatched;
  for (size_t i = 0; i < merged.items.size(); ++i) unmatched.emplace(identity_of(*merged.items[i], list, sample), i);
  for (const NodePtr& item : over.items) {
    // Each is matched once, so that a name which the overlay repeats is still reported.
    if (const auto match = unmatched.extract(identity_of(*item, list, sample))) {
      merged.items[match.mapped()] = merge(merged.items[match.mapped()], item, &sample, findings);
    } else {
      merged.items.push_back(merge(nullptr, item, &sample, findings));
    }
  }
  return share(std::move(merged));
}

NodePtr merge(const NodePtr& base, const NodePtr& over, const Binding* declared, Findings& findings) {
  const auto start = [&] { return base && base->kind == over->kind ? *base : Node{over->kind, over->at}; };
  if (over->kind == Kind::map) return merge_maps(start(), *over, declared, findings);
  if (over->kind == Kind::list && declared != nullptr && !declared->identity.empty()) {
    return merge_named_lists(start(), *over, *declared, findings);
  }
  return over;
}

}  // namespace

NodePtr overlay(const NodePtr& base, const NodePtr& over, Findings& findings) {
  Spec scratch;
  const Binding declared = declare(scratch);
  return merge(base, over, &declared, findings);
}

}  // namespace slipway::spec

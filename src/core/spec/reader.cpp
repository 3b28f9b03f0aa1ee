#include "core/spec/reader.h"

#include "base/error.h"
#include "core/spec/fields.h"
#include "core/spec/free_form.h"
#include "core/spec/host_fields.h"
#include "core/spec/named_file.h"
#include "core/spec/references.h"
#include "core/spec/unknown_field.h"

namespace slipway::spec {
namespace {

using Kind = Node::Kind;

// Far more than are shown. Explaining every fault of a huge list would take seconds.
constexpr size_t kEnoughFindings = 20 * kMaxFindings;

Kind kind_for(Shape shape) {
  if (shape == Shape::list) return Kind::list;
  return shape == Shape::object || shape == Shape::map || shape == Shape::free_form ? Kind::map : Kind::scalar;
}

// The least that could be written for a value.
std::string outline(const Binding& binding) {
  if (binding.shape == Shape::list) return "[...]";
  if (binding.shape == Shape::boolean) return "true or false";
  if (!binding.choices.empty()) return alternatives(binding.choices);
  if (kind_for(binding.shape) == Kind::scalar) return "<" + binding.type + ">";
  if (binding.fields.empty()) return "{NAME: VALUE}";
  Strings needed;
  for (const Field& field : binding.fields) {
    if (field.presence == Presence::required) needed.push_back(field.name + ": " + outline(field.value));
  }
  return "{" + (needed.empty() ? binding.fields.front().name + ": ..." : join(needed, ", ")) + "}";
}

std::string mismatch(const Node& node, const Binding& binding) {
  const std::string wanted = binding.takes_one ? "<text>" : outline(binding);
  if (node.is_absent()) {
    const bool is_text = binding.takes_one || binding.blank_is_empty;
    return fmt::format("it has no value; write one{}, or remove it", is_text ? " (\"\" for an empty one)" : "");
  }
  const auto describe = [](Kind kind) {
    return kind == Kind::map ? "a map" : kind == Kind::list ? "a list" : "one value";
  };
  return fmt::format("expected {}, but found {}; write {}",
                     describe(binding.takes_one ? Kind::scalar : kind_for(binding.shape)),
                     node.kind == Kind::scalar ? in_quotes(node.text) : describe(node.kind), wanted);
}

}  // namespace

Spec Reader::read(const Node& root) {
  Spec spec;
  is_spec_ = true;
  read_value(root, declare(spec), "", root.at);
  if (spec.is_existing()) std::erase_if(missing_, [](const auto& field) { return field.first == "spec.nodeGroups"; });
  report_missing();
  settle_provider(spec, origins_);
  return spec;
}

void Reader::read(const Node& root, const Binding& declared) {
  read_value(root, declared, "", root.at);
  report_missing();
}

void Reader::read_value(const Node& node, const Binding& binding, const std::string& path, Position key) {
  origins_.record(path, node.kind == Kind::scalar ? node.at : key);
  if (node.kind == Kind::refused) return origins_.doubt(path);
  if (node.kind == Kind::blank && binding.blank_is_empty) return binding.set("");
  if (node.kind == Kind::scalar && binding.takes_one) return read_scalar(node, binding.add(""), path);
  if (node.kind == Kind::scalar && binding.shape == Shape::free_form && !binding.file_kind.empty())
    return read_scalar(node, binding, path);
  if (node.kind == Kind::scalar && !binding.shorthand.empty())
    return read_value(node, binding.field(binding.shorthand)->value, child_path(path, binding.shorthand), key);
  if (node.kind != kind_for(binding.shape)) return refuse(path, mismatch(node, binding));
  if (binding.locate && binding.shape == Shape::list) binding.locate(directories_.at(node.at.source));
  switch (binding.shape) {
    case Shape::object:
      return read_object(node, binding, path);
    case Shape::list:
      return read_list(node, binding, path);
    case Shape::map:
      return read_map(node, binding, path);
    case Shape::free_form:
      if (binding.has_references)
        return binding.set(free_form_json(*settle_references(node, path, directories_, findings_), path, findings_));
      return binding.set(free_form_json(node, path, findings_));
    default:
      return read_scalar(node, binding, path);
  }
}

void Reader::read_scalar(const Node& node, const Binding& binding, const std::string& path) {
  try {
    if (binding.shape == Shape::file) {
      const std::string file = binding.may_be_in_place && is_in_place(node.text)
                                   ? node.text
                                   : absolute_path(node.text, directories_.at(node.at.source));
      *binding.file = binding.by_digest           ? read_tree(file, digest_of_)
                      : binding.file_kind.empty() ? read_certificates(file, read_file_)
                                                  : read_yaml_file(file, binding.file_kind, read_file_);
    } else if (binding.shape == Shape::free_form) {
      binding.set(read_free_form_file(absolute_path(node.text, directories_.at(node.at.source)), binding.file_kind,
                                      read_file_));
    } else {
      binding.set(node.text);
      if (binding.locate) binding.locate(directories_.at(node.at.source));
    }
  } catch (const Error& error) {
    refuse(path, error.what());
  }
}

void Reader::read_object(const Node& node, const Binding& binding, const std::string& path) {
  for (const Entry& entry : node.entries) {
    if (const Field* field = binding.field(entry.key)) {
      const std::string child = child_path(path, entry.key);
      if (entry.repeated) origins_.doubt(child);
      if (field->value.choose && entry.value->kind != Kind::null) {
        field->value.choose();
        origins_.record(child, entry.at);
      }
      if (!entry.value->is_absent()) read_value(*entry.value, field->value, child, entry.at);
    } else if (!path.empty() || !entry.key.starts_with("x-")) {
      UnknownField unknown = explain_unknown(entry.key, binding, path, is_spec_);
      findings_.add({entry.at, std::move(unknown.message)});
      for (std::string& meant : unknown.meant) intended_.push_back(std::move(meant));
    }
  }
  for (const Field& field : binding.fields) {
    if (field.presence != Presence::required) continue;
    const std::string child = child_path(path, field.name);
    if (origins_.given(child)) continue;
    if (const Entry* blank = node.find(field.name)) origins_.record(child, blank->at);
    missing_.emplace_back(child, field.name + ": " + outline(field.value));
  }
}

void Reader::read_list(const Node& node, const Binding& binding, const std::string& path) {
  if (node.items.empty() && binding.needs_items) return refuse(path, "the list is empty; give at least one item");
  binding.clear();
  std::map<std::string, std::string> path_by_identity;
  for (size_t i = 0; i < node.items.size(); ++i) {
    const Node& value = *node.items[i];
    const std::string child = item_path(path, i);
    const Binding item = binding.add("");
    if (findings_.count() + missing_.size() > kEnoughFindings) {
      origins_.record(child, value.at);
      return refuse(child, "the rest of the list was not checked; mend the other findings first");
    }
    // A blank has no position of its own.
    read_value(value, item, child, value.kind == Kind::blank ? node.at : value.at);

    Strings identity;
    bool known = !binding.identity.empty();
    for (const std::string& name : binding.identity) {
      const Field& field = *item.field(name);
      const std::string part = child_path(child, name);
      known = known && origins_.sound(part) && (field.presence == Presence::optional || !value.text_of(name).empty());
      if (const auto text = field.value.get()) identity.push_back(*text);
    }
    if (!known) continue;
    const auto [first, is_new] = path_by_identity.emplace(join(identity, "/"), child);
    if (is_new) continue;
    refuse(child, fmt::format("duplicate name {}, which {} has too; rename one, or make them one entry",
                              in_quotes(first->first), first->second));
  }
}

void Reader::read_map(const Node& node, const Binding& binding, const std::string& path) {
  for (const Entry& entry : node.entries) {
    try {
      binding.check_key(entry.key);
    } catch (const Error& error) {
      findings_.add(entry.at, "{}: {}", path, error.what());
      continue;
    }
    read_value(*entry.value, binding.add(entry.key), child_path(path, entry.key), entry.at);
  }
}

void Reader::refuse(const std::string& path, std::string_view problem) {
  findings_.add(origins_.position(path), "{}: {}", path, problem);
  origins_.doubt(path);
}

// Last, since a field that was misspelt or misplaced anywhere in the file has had its finding.
void Reader::report_missing() {
  for (const std::string& path : intended_) {
    if (!origins_.given(path)) origins_.doubt(path);
  }
  for (const auto& [path, addition] : missing_) {
    if (origins_.sound(path)) findings_.add(origins_.position(path), "{} is required; add {}", path, addition);
    origins_.doubt(path);
  }
}

}  // namespace slipway::spec

#include "core/spec/dump.h"

#include "base/error.h"
#include "base/json.h"
#include "core/spec/fields.h"
#include "core/spec/named_file.h"
#include "core/spec/reader.h"
#include "core/spec/values.h"

namespace slipway::spec {
namespace {

constexpr int kFrozenFormat = 1;

Json object_of(const std::vector<Field>& fields) {
  Json object = Json::object();
  for (const Field& field : fields) {
    if (Json value = value_of(field.value); !value.is_null()) object[field.name] = std::move(value);
  }
  return object;
}

Json list_of(const Binding& binding) {
  const auto entries = binding.entries();
  if (!entries) return nullptr;
  Json list = Json::array();
  for (const Field& item : *entries) list.push_back(value_of(item.value));
  return binding.takes_one && list.size() == 1 ? list.front() : list;
}

void collect_files(const Binding& binding, Json& files) {
  if (binding.file != nullptr && *binding.file && !is_in_place((*binding.file)->path))
    files[(*binding.file)->path] = (*binding.file)->content;
  for (const Field& field : binding.fields) collect_files(field.value, files);
  if (!binding.entries) return;
  for (const Field& entry : binding.entries().value_or(std::vector<Field>())) collect_files(entry.value, files);
}

// Not by way of text, since a spec with its overlays and defaults may pass the limits on one file.
NodePtr tree_of(const Json& value) {
  Node node;
  if (value.is_object()) {
    node.kind = Node::Kind::map;
    for (const auto& [key, item] : value.items()) node.entries.push_back({key, {}, tree_of(item)});
  } else if (value.is_array()) {
    node.kind = Node::Kind::list;
    for (const Json& item : value) node.items.push_back(tree_of(item));
  } else {
    node.kind = value.is_null() ? Node::Kind::null : Node::Kind::scalar;
    node.quoted = value.is_string();
    node.text = node.quoted ? value.get<std::string>() : compact(value);
  }
  return share(std::move(node));
}

}  // namespace

Json value_of(const Binding& binding) {
  if (binding.is_set && !binding.is_set()) return nullptr;
  if (binding.shape == Shape::object) {
    Json object = object_of(binding.fields);
    return object.size() == 1 && object.contains(binding.shorthand) ? object.front() : object;
  }
  if (binding.shape == Shape::map) return object_of(*binding.entries());
  if (binding.shape == Shape::list) return list_of(binding);
  const auto text = binding.get();
  if (!text) return nullptr;
  return binding.shape == Shape::text || binding.shape == Shape::file ? Json(*text) : parse_json(*text);
}

Json default_of(const Field& field) {
  return field.presence == Presence::required || field.value.shape == Shape::object ? Json() : value_of(field.value);
}

Json to_json(const Spec& spec) {
  Spec copy = spec;
  return value_of(declare(copy));
}

std::string freeze(const Spec& spec) {
  Spec copy = spec;
  const Binding declared = declare(copy);
  Json frozen;
  frozen["format"] = kFrozenFormat;
  frozen["cluster"] = value_of(declared);
  collect_files(declared, frozen["files"] = Json::object());
  return pretty(frozen);
}

Spec thaw(std::string_view frozen) {
  return with_context("the stored spec", [&] {
    const Json stored = parse_json(frozen);
    const int64_t format = dig_number(stored, "/format");
    if (format > kFrozenFormat) {
      throw Error(ErrorKind::invalid, "it has format {}, but this release reads only up to {}", format, kFrozenFormat)
          .next("use a newer Slipway");
    }
    if (format < 1 || !dig(stored, "/cluster").is_object()) throw Error(ErrorKind::invalid, "it is damaged");

    const NodePtr files = tree_of(dig(stored, "/files"));
    Findings findings({""});
    Reader reader(
        {"/"}, [&](const std::string& path) { return files->text_of(path); }, findings);
    Spec spec = reader.read(*tree_of(dig(stored, "/cluster")));
    findings.throw_if_any();
    // A spec is stored with its defaults, so this one is from a release whose default was no schedule.
    if (!spec.is_existing() && dig(stored, "/cluster/spec/backup/every").is_null()) spec.backup.every = 0s;
    return spec;
  });
}

}  // namespace slipway::spec

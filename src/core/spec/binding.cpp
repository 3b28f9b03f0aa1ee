#include "core/spec/binding.h"

#include "core/spec/findings.h"

namespace slipway::spec {

Section::Section() : object_{.shape = Shape::object, .type = "section"} {}

Section& Section::add(const char* name, Binding&& value, const char* doc, Presence presence) {
  object_.fields.push_back({name, std::move(value), doc, presence});
  return *this;
}

Section::operator Binding() { return std::move(object_); }

Binding non_empty(Binding list) {
  list.needs_items = true;
  return list;
}

Binding or_one(Binding list) {
  list.takes_one = true;
  return list;
}

Binding sample_item(const Binding& collection) {
  collection.clear();
  return collection.add("");
}

std::string child_path(std::string_view parent, std::string_view name) {
  return parent.empty() ? printable(name) : fmt::format("{}.{}", parent, printable(name));
}

std::string item_path(std::string_view list, size_t index) { return fmt::format("{}[{}]", list, index); }

}  // namespace slipway::spec

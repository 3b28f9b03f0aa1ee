// A field's declaration, tied to the member of one Spec that holds its value. The reader, the dump, the schema and the
// reference page each walk these, so a field is declared once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/spec.h"

namespace slipway::spec {

enum class Shape { text, integer, boolean, object, list, map, free_form, file };

struct Field;

struct Binding {
  Shape shape = Shape::text;
  std::string type;  // as the reference page names it

  // Scalars, and free-form JSON. `set` throws Error for a bad value; `get` gives nothing for one that is unset.
  std::function<void(const std::string&)> set;
  std::function<std::optional<std::string>()> get;
  Strings choices;
  std::string pattern;  // for the schema
  int minimum = 0;
  int maximum = 0;
  bool blank_is_empty = false;

  // Objects.
  std::vector<Field> fields;
  std::function<bool()> is_set;  // for a value that may be unset as a whole; it is then not written out
  std::string shorthand;         // the field that a lone value stands for
  std::function<void()> choose;  // for a section whose mere presence says something

  // Lists and maps. A list ignores keys. What `add` returns is good until it is called again.
  std::function<void()> clear;
  std::function<Binding(const std::string& key)> add;
  std::function<std::optional<std::vector<Field>>()> entries;
  void (*check_key)(const std::string&) = nullptr;
  Strings identity;        // the fields that tell a list's items apart, and by which overlays merge them
  bool takes_one = false;  // a lone value stands for a list of one
  bool needs_items = false;

  // Told the folder of the file that gives the value: before a list is read, and after a scalar is set.
  std::function<void(const std::string& directory)> locate;

  // Files.
  std::string file_kind;  // of a YAML file, which may also give a free-form value; empty for one of PEM certificates
  std::optional<NamedFile>* file = nullptr;
  bool by_digest = false;  // it is a NamedTree
  bool may_be_in_place = false;

  // Puts a placeholder in place of whatever may be a secret. Absent for a type that cannot hold one.
  std::function<void()> withhold;

  bool has_references = false;  // a free-form value that is an add-on's values

  const Field* field(std::string_view name) const;
};

enum class Presence { optional, required };
constexpr Presence kRequired = Presence::required;

struct Field {
  std::string name;
  Binding value;
  std::string_view doc;
  Presence presence = Presence::optional;
};

inline const Field* Binding::field(std::string_view name) const {
  for (const Field& candidate : fields) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

// Declares an object one field at a time, since a braced list would copy each subtree at every level.
class Section {
 public:
  Section();
  Section& add(const char* name, Binding&& value, const char* doc, Presence presence = Presence::optional);
  operator Binding();

 private:
  Binding object_;
};

Binding non_empty(Binding list);
Binding or_one(Binding list);
// Unset while `key`, one of its members, is empty.
template <typename Key>
Binding keyed_by(const Key& key, Binding section) {
  section.is_set = [&key] { return !key.empty(); };
  return section;
}

template <typename T>
Binding list(std::vector<T>& values, Binding (*bind)(T&), const Strings& identity = {}) {
  return {.shape = Shape::list,
          .type = "list",
          .clear = [&values] { values.clear(); },
          .add = [&values, bind](const std::string&) { return bind(values.emplace_back()); },
          .entries =
              [&values, bind] {
                std::vector<Field> entries;
                for (T& value : values) entries.push_back({"", bind(value)});
                return entries;
              },
          .identity = identity};
}

// For a list whose absence means something else than an empty one.
template <typename T>
Binding optional_list(std::optional<std::vector<T>>& values, Binding (*bind)(T&), const Strings& identity = {}) {
  return {.shape = Shape::list,
          .type = "list",
          .clear = [&values] { values.emplace(); },
          .add = [&values, bind](const std::string& key) { return list(*values, bind).add(key); },
          .entries = [&values, bind] { return values ? list(*values, bind).entries() : std::nullopt; },
          .identity = identity};
}

template <typename T>
Binding map(std::map<std::string, T>& values, void (*check_key)(const std::string&), Binding (*bind)(T&)) {
  return {.shape = Shape::map,
          .type = "map",
          .clear = [&values] { values.clear(); },
          .add = [&values, bind](const std::string& key) { return bind(values[key]); },
          .entries =
              [&values, bind] {
                std::vector<Field> entries;
                for (auto& [key, value] : values) entries.push_back({key, bind(value)});
                return entries;
              },
          .check_key = check_key};
}

// The declaration of a list's or a map's items, with their defaults. It spoils the Spec, which must be a scratch one.
Binding sample_item(const Binding& collection);

// "spec.network" and "podCIDRs" give "spec.network.podCIDRs".
std::string child_path(std::string_view parent, std::string_view name);
std::string item_path(std::string_view list, size_t index);

}  // namespace slipway::spec

// A spec in the making, which remembers the field that each value came from. Places in it are JSON pointers below
// `spec`.
#pragma once

#include "base/json.h"
#include "base/version.h"
#include "frontends/import/source.h"

namespace slipway::importing {

struct Remark {
  Outcome outcome;
  std::string text;
  std::string place;
};

class Draft {
 public:
  explicit Draft(Source& from) : source(from) {}

  // A value with a secret in it, or one that differs from what the place holds, is left out. Returns whether it stands.
  bool put(const std::string& place, Json value, const Field& from = {});
  // The field's text, unless it is empty.
  void copy(const std::string& place, const Field& from);
  // Adds to a list, unless it is there.
  void append(const std::string& list, Json value, const Field& from = {});
  // For an add-on: each secret becomes a reference to a stored one.
  void put_values(const std::string& addon, const std::string& below, const Field& from);
  const Json& get(const std::string& place) const;
  Json& at(const std::string& place) { return spec[Json::json_pointer(place)]; }

  // The place of the list's item whose `key` is `name`, which is added if need be.
  std::string item(const std::string& list, const std::string& key, const std::string& name, const Field& from = {});
  // An add-on of the catalogue.
  std::string entry(const std::string& name, const Field& from = {});

  // Each is a comment at that place, or at the top, and a line of the report.
  void ask(const std::string& text, const std::string& place = "", const Field& from = {});
  void choose(const std::string& text, const std::string& place = "", const Field& from = {});
  // Asks for `slipway secret set`. Returns the secret's name.
  std::string need_secret(const std::string& wanted, const Field& from);

  Field origin_of(std::string place) const;

  Source& source;
  std::string name;
  Version version;
  bool may_be_untested = true;  // whether a release past those that Slipway is tested with may stand
  Json spec = Json::object();
  std::vector<Remark> remarks;
  std::set<std::string> dropped;  // places that are not printed, so that the others keep their indexes
  std::set<std::string> needed_secrets;
  StringMap node_files;  // the contents that the source puts on nodes, by path

 private:
  std::map<std::string, Field> origins_;
};

// One step of a place: "/" and the key, escaped.
std::string step(const std::string& key);
// The nearest DNS label of at most `longest` characters, or "" if it has no letter or digit.
std::string as_label(std::string_view text, size_t longest = 63);

// Leaves out what the spec's own checks refuse, and prints the rest.
Imported finish(Draft& draft, const std::string& origin);

}  // namespace slipway::importing

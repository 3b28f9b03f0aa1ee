#include "adapters/addons/diff.h"

#include <set>

#include "adapters/addons/objects.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::addons {
namespace {

constexpr size_t kLongestValue = 400;

std::string shortened(std::string text) {
  if (text.size() <= kLongestValue) return text;
  size_t end = kLongestValue;
  while ((text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

// Null unless each item has a name of its own.
Json by_name(const Json& list) {
  Json keyed = Json::object();
  for (const Json& item : list) keyed["[" + dig_text(item, "/name") + "]"] = item;
  return keyed.size() == list.size() && !keyed.contains("[]") ? keyed : Json();
}

Json essence(Json object) {
  object.erase("status");
  Json& metadata = object["metadata"];
  for (const char* own : {"managedFields", "resourceVersion", "generation"}) metadata.erase(own);
  if (metadata["labels"].is_object()) metadata["labels"].erase(kOwnerLabel);
  for (const char* note : {kDigestNote, kAdoptedNote, "kubectl.kubernetes.io/last-applied-configuration"}) {
    if (metadata["annotations"].is_object()) metadata["annotations"].erase(note);
  }
  return object;
}

class Comparison {
 public:
  Comparison(const Secrecy& secrecy, bool is_secret) : secrecy_(secrecy), is_secret_(is_secret) {}

  void compare(const Json& from, const Json& to, const std::string& path) {
    if (from == to) return;
    if ((from.is_object() || from.is_null()) && (to.is_object() || to.is_null())) return members(from, to, path);
    if (from.is_array() && to.is_array()) return items(from, to, path);
    if ((is_secret_ && path.starts_with("data")) || secrecy_.is_in_value(from) || secrecy_.is_in_value(to)) {
      lines.push_back(
          fmt::format("{}: {} -> {}", path, from.is_null() ? "(none)" : kHidden, to.is_null() ? "(none)" : kHidden));
    } else if (from.is_string() && to.is_string() && contains(from.get<std::string>() + to.get<std::string>(), "\n")) {
      texts(split(from.get<std::string>(), '\n'), split(to.get<std::string>(), '\n'), path);
    } else {
      values(from, to, path);
    }
  }

  Strings lines;

 private:
  void values(const Json& from, const Json& to, const std::string& path) {
    const auto shown = [&](const Json& value) {
      return value.is_null() ? "(none)" : secrecy_.is_in_value(value) ? kHidden : shortened(compact(value));
    };
    lines.push_back(fmt::format("{}: {} -> {}", path, shown(from), shown(to)));
  }

  void members(const Json& from, const Json& to, const std::string& path) {
    const auto below = [&](const std::string& key) {
      return path + (path.empty() || key.starts_with('[') ? "" : ".") + key;
    };
    for (const auto& [key, value] : from.items()) compare(value, to.contains(key) ? to[key] : Json(), below(key));
    for (const auto& [key, value] : to.items()) {
      if (!from.contains(key)) compare(Json(), value, below(key));
    }
  }

  void items(const Json& from, const Json& to, const std::string& path) {
    const Json named_from = by_name(from);
    const Json named_to = by_name(to);
    if (!named_from.is_null() && !named_to.is_null()) return members(named_from, named_to, path);
    if (from.size() != to.size() && (from.empty() || !from.front().is_object())) return values(from, to, path);
    for (size_t i = 0; i < std::max(from.size(), to.size()); ++i)
      compare(i < from.size() ? from[i] : Json(), i < to.size() ? to[i] : Json(), fmt::format("{}[{}]", path, i));
  }

  void texts(const Strings& from, const Strings& to, const std::string& path) {
    const size_t before = lines.size();
    const auto only_in = [&](const Strings& text, const Strings& other, char sign) {
      std::multiset<std::string> theirs(other.begin(), other.end());
      for (const std::string& line : text) {
        if (!theirs.extract(line)) lines.push_back(fmt::format("{}: {} {}", path, sign, shortened(line)));
      }
    };
    only_in(from, to, '-');
    only_in(to, from, '+');
    if (lines.size() == before) lines.push_back(path + ": its lines change places");
  }

  const Secrecy& secrecy_;
  bool is_secret_;
};

}  // namespace

Strings differences(const Json& from, const Json& to, const Secrecy& secrecy) {
  Comparison comparison(secrecy, ref_of(to).is("", "Secret"));
  comparison.compare(essence(from), essence(to), "");
  return std::move(comparison.lines);
}

}  // namespace slipway::addons

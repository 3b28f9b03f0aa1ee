#include "frontends/import/draft.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"

namespace slipway::importing {
namespace {

Json secret_reference(const std::string& name) { return {{"$secret", name}}; }

Json with_references(Draft& draft, const std::string& text, const Field& from) {
  const Strings pieces = split_at_markers(text);
  Json parts = Json::array();
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!pieces[i].empty())
      parts.push_back(i % 2 == 0 ? Json(pieces[i]) : secret_reference(draft.need_secret(pieces[i], from)));
  }
  return parts.size() == 1 ? parts.front() : Json{{"$join", parts}};
}

// Whether it holds a secret besides those that markers stand for.
bool has_plain_secret(const Secrets& secrets, const std::string& text) {
  const Strings pieces = split_at_markers(text);
  std::string plain;
  for (size_t i = 0; i < pieces.size(); ++i) plain += i % 2 == 0 ? pieces[i] : "${x}";
  return secrets.found_in(std::string_view(plain));
}

}  // namespace

std::string step(const std::string& key) { return (Json::json_pointer() / key).to_string(); }

std::string as_label(std::string_view text, size_t longest) {
  std::string label;
  for (const char c : lower(text)) {
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      label += c;
    } else if (!label.empty() && (c == '-' || !label.ends_with('-'))) {
      label += '-';
    }
  }
  // The digest keeps long names apart.
  if (label.size() > longest) label = label.substr(0, longest - 7) + "-" + sha256_hex(text).substr(0, 6);
  return label.substr(0, label.find_last_not_of('-') + 1);
}

const Json& Draft::get(const std::string& place) const {
  static const Json none;
  const Json::json_pointer pointer(place);
  return spec.contains(pointer) ? spec.at(pointer) : none;
}

bool Draft::put(const std::string& place, Json value, const Field& from) {
  from.take();
  if (from && source.secrets.found_in(Json{{place.substr(place.rfind('/') + 1), value}})) {
    ask("it is left out, since it holds a secret; add it yourself", "", from);
    return false;
  }
  if (const Json& earlier = get(place); !earlier.is_null()) {
    if (earlier != value) from.leave("a cluster has one such setting, and another value came first");
    return earlier == value;
  }
  // A pointer would make a list for a key of digits.
  if (const std::string parent = place.substr(0, place.rfind('/')); get(parent).is_null()) at(parent) = Json::object();
  at(place) = std::move(value);
  if (from) origins_[place] = from;
  return true;
}

void Draft::copy(const std::string& place, const Field& from) {
  if (const std::string text = from.text(); !text.empty()) put(place, text, from);
}

void Draft::append(const std::string& list, Json value, const Field& from) {
  from.take();
  const Json& items = get(list);
  source.spend(items.size() / 8);
  if (std::find(items.begin(), items.end(), value) != items.end()) return;
  if (from && source.secrets.found_in(value))
    return ask("it is left out, since it holds a secret; add it yourself", "", from);
  if (from) origins_[fmt::format("{}/{}", list, items.size())] = from;
  at(list).push_back(std::move(value));
}

void Draft::put_values(const std::string& addon, const std::string& below, const Field& from) {
  Json values = from.json();
  if (values.is_null() || (values.is_object() && values.empty())) return;
  const std::string prefix = dig_text(get(addon), "/name") + below;
  Json wrapped = {{below.substr(below.rfind('/') + 1), std::move(values)}};
  source.secrets.each_in(wrapped, [&](Json& scalar, const Strings& keys) {
    const std::string text = scalar.is_string() ? scalar.get<std::string>() : "";
    if (has_marker(text) && !has_plain_secret(source.secrets, text))
      return void(scalar = with_references(*this, text, from));
    const std::string path = join(Strings(keys.begin() + 1, keys.end()), ".");
    const std::string stored = need_secret(prefix + "-" + path, from);
    from.changed(
        fmt::format("{} is a secret, so the spec refers to the stored secret {}", path.empty() ? "it" : path, stored));
    scalar = secret_reference(stored);
  });
  const std::string place = addon + "/values" + below;
  if (get(place).is_object() && wrapped.front().is_object()) {
    at(place).update(wrapped.front(), true);
  } else {
    at(place) = std::move(wrapped.front());
  }
  origins_[place] = from;
}

std::string Draft::item(const std::string& list, const std::string& key, const std::string& wanted, const Field& from) {
  Json& items = at(list);
  source.spend(items.size());
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Json& one) { return dig_text(one, "/" + key) == wanted; });
  std::string place = fmt::format("{}/{}", list, items.is_null() ? 0 : found - items.begin());
  if (found == items.end()) items.push_back({{key, wanted}});
  if (from) origins_.emplace(place, from);
  return place;
}

std::string Draft::entry(const std::string& wanted, const Field& from) {
  std::string place = item("/addons", "name", wanted, from);
  at(place)["catalog"] = wanted;
  return place;
}

void Draft::ask(const std::string& text, const std::string& place, const Field& from) {
  from ? from.report(Outcome::fill_in, text) : source.note(Outcome::fill_in, text);
  if (!place.empty()) remarks.push_back({Outcome::fill_in, text, place});
}

void Draft::choose(const std::string& text, const std::string& place, const Field& from) {
  from ? from.report(Outcome::chosen, text) : source.note(Outcome::chosen, text);
  if (!place.empty()) remarks.push_back({Outcome::chosen, text, place});
}

std::string Draft::need_secret(const std::string& wanted, const Field& from) {
  from.take();
  const std::string label = as_label(wanted);
  return *needed_secrets.insert(label.empty() ? "secret" : label).first;
}

Field Draft::origin_of(std::string place) const {
  // What a list or a section is refused for lies in it.
  const auto inside = origins_.lower_bound(place + "/");
  if (!origins_.contains(place) && inside != origins_.end() && inside->first.starts_with(place + "/"))
    return inside->second;
  while (!place.empty() && !origins_.contains(place)) place.erase(place.rfind('/'));
  return place.empty() ? Field() : origins_.at(place);
}

}  // namespace slipway::importing

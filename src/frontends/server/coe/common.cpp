#include "frontends/server/coe/common.h"

#include <algorithm>
#include <numeric>

#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/findings.h"

namespace slipway::server::coe {
namespace {

constexpr int kLongestPage = 1000;
constexpr size_t kMostLabels = 200;
constexpr size_t kLongestLabel = 4096;

// "{'a': 'b'}", which is how the client sends labels in a patch.
Json python_dictionary(const std::string& text) {
  Strings texts;
  std::string between;
  for (size_t i = 0; i < text.size(); ++i) {
    const char quote = text[i];
    if (quote != '\'' && quote != '"') {
      if (quote != ' ') between += quote;
      continue;
    }
    std::string& own = texts.emplace_back();
    for (++i; i < text.size() && text[i] != quote; ++i)
      own += text[i] == '\\' && i + 1 < text.size() ? text[++i] : text[i];
  }
  Json labels = Json::object();
  std::string expected;
  for (size_t i = 0; i + 1 < texts.size(); i += 2) labels[texts[i]] = texts[i + 1], expected += i == 0 ? ":" : ",:";
  if (texts.size() % 2 != 0 || between != "{" + expected + "}")
    throw Error(ErrorKind::invalid, "labels is an object of texts");
  return labels;
}

std::vector<size_t> order_of(const Call& call, const Listing& listing) {
  std::vector<size_t> order(listing.count);
  std::iota(order.begin(), order.end(), 0);
  const std::string key = call.asked("sort_key", "id");
  if (!is_one_of(key, {"id", "created_at"})) {
    std::vector<Json> values;
    for (const size_t i : order) {
      const Json item = listing.item(i);
      if (!item.contains(key)) throw Error(ErrorKind::invalid, "{} is not a field to sort by", spec::in_quotes(key));
      values.push_back(item[key]);
    }
    std::stable_sort(order.begin(), order.end(), [&](size_t one, size_t other) { return values[one] < values[other]; });
  }
  const std::string direction = lower(call.asked("sort_dir", "asc"));
  if (!is_one_of(direction, {"asc", "desc"})) throw Error(ErrorKind::invalid, "sort_dir is asc or desc");
  if (direction == "desc") std::ranges::reverse(order);
  return order;
}

}  // namespace

Json links(const Call& call, const std::string& path) {
  const std::string origin = call.origin();
  return Json::array(
      {{{"href", origin + "/v1/" + path}, {"rel", "self"}}, {{"href", origin + "/" + path}, {"rel", "bookmark"}}});
}

Json time_json(const std::string& time) { return time.empty() ? Json() : Json(time.substr(0, 19) + "+00:00"); }

http::Response page(const Call& call, const Listing& listing) {
  const std::vector<size_t> order = order_of(call, listing);
  const ptrdiff_t limit = std::min(call.asked_number("limit", kLongestPage, 1, 1'000'000'000), kLongestPage);
  auto next = order.begin();
  if (const std::string marker = call.asked("marker"); !marker.empty()) {
    next = std::ranges::find(order, marker, listing.marker_of);
    if (next == order.end()) throw http::Refusal(404, "the marker names nothing in the list");
    ++next;
  }
  const auto end = next + std::min(limit, order.end() - next);
  std::string text = fmt::format("{{\"{}\":[", listing.name);
  for (; next != end; ++next) {
    listing.append ? listing.append(*next, text) : void(text += compact(listing.item(*next)));
    if (next + 1 != end) text += ',';
  }
  text += "]";
  if (end != order.end()) {
    StringMap query = call.query;
    query["limit"] = std::to_string(limit);
    query["marker"] = listing.marker_of(*(end - 1));
    Strings pairs;
    for (const auto& [name, value] : query) {
      if (!name.empty()) pairs.push_back(url_escape(name) + "=" + url_escape(value));
    }
    text += ",\"next\":" + compact(call.origin() + call.path + "?" + join(pairs, "&"));
  }
  return {200, text + "}\n"};
}

Json patched(const Call& call, const Json& object, std::string_view open) {
  const Json patch = call.json();
  if (!patch.is_array()) throw Error(ErrorKind::invalid, "the body is a JSON patch: a list of op, path and value");
  Json changed = Json::object();
  for (const Json& step : patch) {
    const std::string operation = dig_text(step, "/op");
    const std::string path = dig_text(step, "/path");
    const Strings parts = split(path, '/');
    if (!is_one_of(operation, {"add", "replace", "remove"}))
      throw Error(ErrorKind::invalid, "a patch's op is add, replace or remove");
    if (parts.size() < 2 || parts.size() > 3 || !parts[0].empty() || !is_one_of(parts[1], words(open)))
      throw Error(ErrorKind::invalid, "{} cannot be updated; only {} can", spec::in_quotes(path),
                  spec::alternatives(words(open)));
    if (operation != "remove" && !step.contains("value"))
      throw Error(ErrorKind::invalid, "{} of {} needs a value", operation, path);
    if (!changed.contains(parts[1])) changed[parts[1]] = dig(object, "/" + parts[1]);
    Json& field = changed[parts[1]];
    if (parts.size() == 2) {
      field = operation == "remove" ? Json() : step["value"];
    } else if (!field.is_object()) {
      throw Error(ErrorKind::invalid, "{} has no fields of its own", parts[1]);
    } else if (operation != "remove") {
      field[parts[2]] = step["value"];
    } else if (field.erase(parts[2]) == 0) {
      throw Error(ErrorKind::invalid, "there is no {} to remove", spec::in_quotes(path));
    }
  }
  return changed;
}

Json labels_in(const Json& body) {
  const Json& given = dig(body, "/labels");
  Json labels = given.is_string() ? python_dictionary(given.get<std::string>())
                : given.is_null() ? Json::object()
                                  : given;
  if (!labels.is_object() || labels.size() > kMostLabels)
    throw Error(ErrorKind::invalid, "labels is an object of at most {} texts", kMostLabels);
  Json clean = Json::object();
  for (const auto& [name, value] : labels.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : compact(value);
    if (value.is_structured() || value.is_null() || name.size() > 255 || text.size() > kLongestLabel)
      throw Error(ErrorKind::invalid, "label {} is not text of at most {} bytes", spec::in_quotes(name), kLongestLabel);
    clean[lower(trim(name))] = text;
  }
  return clean;
}

Json inherit_labels(const Json& body, const Json& parent) {
  const Json own = labels_in(body);
  Json labels = (own.empty() || flag_in(body, "merge_labels")) && parent.is_object() ? parent : Json::object();
  labels.update(own);
  return labels;
}

Json labels_diff(const Json& parent, const Json& own) {
  Json diff = {
      {"labels_overridden", Json::object()}, {"labels_added", Json::object()}, {"labels_skipped", Json::object()}};
  for (const auto& [name, value] : parent.items()) {
    if (!own.contains(name) || own[name] != value)
      diff[own.contains(name) ? "labels_overridden" : "labels_skipped"][name] = value;
  }
  for (const auto& [name, value] : own.items()) {
    if (!parent.contains(name)) diff["labels_added"][name] = value;
  }
  return diff;
}

void check_texts(const Json& body, std::string_view fields) {
  for (const std::string& field : words(fields)) {
    if (text_in(body, field).size() > 255) throw Error(ErrorKind::invalid, "{} has at most 255 bytes", field);
  }
}

Json record_of(const Tenancy& tenancy) { return tenancy.magnum.empty() ? Json::object() : parse_json(tenancy.magnum); }

std::string status_of(const Entry& entry) {
  const Phase phase = entry.phase();
  return phase.verb + "_" + phase.progress;
}

}  // namespace slipway::server::coe

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "frontends/import/source.h"

namespace slipway::importing {
namespace {

using Kind = spec::Node::Kind;

// Substitutions can nest what each file's own limit allows.
constexpr int kMostDepth = 64;

Json typed(Source& source, const spec::Node& node, int depth) {
  source.spend(1 + node.text.size() / 16 + node.entries.size() * node.entries.size() / 256);
  if (depth > kMostDepth) source.refuse(node.at, "the nesting is too deep");
  if (node.kind == Kind::scalar) return node.quoted ? Json(node.text) : kubernetes_scalar(node.text);
  if (node.is_absent()) return nullptr;
  Json value = node.kind == Kind::map ? Json::object() : Json::array();
  // As it grew, it would copy all that it holds.
  if (value.is_object()) value.get_ref<Json::object_t&>().reserve(node.entries.size());
  for (const spec::NodePtr& item : node.items) value.push_back(typed(source, *item, depth + 1));
  for (const spec::Entry& entry : node.entries) {
    if (entry.repeated) source.note(Outcome::changed, "it is given twice, and the last counts", entry.at, entry.key);
    value[entry.key] = typed(source, *entry.value, depth + 1);
  }
  return value;
}

void remember(Secrets& secrets, const Json& value) {
  if (value.is_string()) secrets.add(value.get<std::string>());
  if (!value.is_structured()) return;
  for (const Json& part : value) remember(secrets, part);
}

}  // namespace

Field::Field(Source& source, spec::NodePtr node, Seen& seen, spec::Position at, std::string path, std::string key)
    : source_(&source), node_(std::move(node)), seen_(&seen), at_(at), path_(std::move(path)), key_(std::move(key)) {}

std::string Field::folder() const { return source_->file(at_).directory; }

Field Field::child(const std::string& key, spec::NodePtr node, spec::Position at, const std::string& step) const {
  source_->spend();
  const bool is_first = step.starts_with('.') && (path_.empty() || path_.ends_with(' '));
  return {*source_, std::move(node), seen_->children[key], at, path_ + step.substr(is_first ? 1 : 0), key};
}

Field Field::operator[](std::string_view key) const {
  if (!*this) return {};
  if (!is_map()) refuse("a map of fields is expected here");
  const spec::Entry* entry = node_->find(key);
  if (entry == nullptr) return {};
  Field found = child(entry->key, entry->value, entry->at, "." + entry->key);
  if (entry->repeated)
    source_->note(Outcome::changed, "it is given twice, and the last counts", entry->at, found.path_);
  return found;
}

Field Field::at(std::string_view paths) const {
  for (const std::string& path : words(paths)) {
    Field found = *this;
    for (const std::string& key : split(path, '.')) found = found[key];
    if (found) return found;
  }
  return {};
}

std::vector<Field> Field::items() const {
  if (!*this) return {};
  if (!is_list()) refuse("a list is expected here");
  std::vector<Field> found;
  for (const spec::NodePtr& item : node_->items) {
    const std::string index = std::to_string(found.size());
    found.push_back(child(index, item, item->at, "[" + index + "]"));
  }
  std::erase_if(found, [](const Field& item) { return !item; });
  return found;
}

std::vector<Field> Field::entries() const {
  if (!*this) return {};
  if (!is_map()) refuse("a map of fields is expected here");
  std::vector<Field> found;
  for (const spec::Entry& entry : node_->entries) found.push_back((*this)[entry.key]);
  return found;
}

std::string Field::peek() const { return node_ && node_->kind == Kind::scalar ? node_->text : ""; }

std::string Field::text() const {
  if (is_map() || is_list()) refuse("one value is expected here");
  if (*this) source_->spend(node_->text.size() / 16);
  take();
  return peek();
}

std::optional<bool> Field::truth() const {
  if (text().empty()) return std::nullopt;
  const Json value = kubernetes_scalar(lower(trim(peek())));
  if (!value.is_boolean()) refuse("true or false is expected here");
  return value.get<bool>();
}

std::optional<int> Field::number() const {
  if (text().empty()) return std::nullopt;
  const Json value = kubernetes_scalar(std::string(trim(peek())));
  if (!value.is_number_integer() || value < 0 || value > 1'000'000)
    refuse("a whole number from 0 to 1000000 is expected here");
  return value.get<int>();
}

Json Field::json() const {
  take();
  return node_ ? typed(*source_, *node_, 0) : Json();
}

void Field::take() const {
  if (seen_ != nullptr) seen_->taken = true;
}

void Field::report(Outcome outcome, const std::string& reason) const {
  take();
  if (*this) source_->note(outcome, reason, at_, path_);
}

void Field::leave_secret(const std::string& why) const {
  if (*this) remember(source_->secrets, json());
  leave(why);
}

void Field::leave_rest(const std::string& why) const {
  if (!*this || is_taken()) return;
  if (!is_map() && !is_list()) return peek().empty() ? take() : leave(why);
  const size_t size = node_->items.size() + node_->entries.size();
  if (size > 0 && seen_->children.empty()) return leave(why);
  const auto looked_at = [&](const std::string& key) { return seen_->children.contains(key); };
  // An empty map can choose something, such as a network plugin.
  Strings unread;
  for (const spec::Entry& entry : node_->entries) {
    if (entry.value->kind == Kind::map && entry.value->entries.empty() && !looked_at(entry.key))
      unread.push_back(entry.key);
  }
  for (const Field& part : is_map() ? entries() : items())
    is_one_of(part.key(), unread) ? part.leave(why) : part.leave_rest(why);
}

void Field::leave_each(std::string_view paths, const std::string& why) const {
  for (const std::string& path : words(paths)) at(path).leave_rest(why);
}

void Field::refuse(std::string_view problem) const {
  if (source_ == nullptr) throw Error(ErrorKind::invalid, "{}", problem);
  source_->refuse(at_, trim(path_).empty() ? std::string(problem) : fmt::format("{}: {}", trim(path_), problem));
}

}  // namespace slipway::importing

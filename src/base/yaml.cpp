#include "base/yaml.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace slipway {
namespace {

Json convert(const YAML::Node& node, int depth, int& budget) {
  if (depth > 100 || --budget < 0) throw Error(ErrorKind::invalid, "the YAML is too deep or too large");
  if (node.IsScalar()) return node.Tag() == "?" ? typed_scalar(node.Scalar()) : Json(node.Scalar());
  if (node.IsSequence()) {
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(convert(item, depth + 1, budget));
    return list;
  }
  if (!node.IsMap()) return nullptr;
  Json object = Json::object();
  for (const auto& entry : node) {
    Json value = convert(entry.second, depth + 1, budget);
    if (entry.first.Scalar() == "<<" && value.is_object()) {
      for (const auto& [key, merged] : value.items()) object.emplace(key, Json(merged));
    } else {
      object[entry.first.Scalar()] = std::move(value);
    }
  }
  return object;
}

bool reads_as_text(const std::string& text) {
  if (text.empty() || (std::isalpha(static_cast<unsigned char>(text[0])) == 0 && text[0] != '/')) return false;
  return !is_one_of(lower(text), {"true", "false", "yes", "no", "on", "off", "y", "n", "null"});
}

// yaml-cpp writes every literal block in clip style, which fits only text with one final newline.
bool fits_literal_block(const std::string& text) {
  const auto printable = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  return text.size() > 1 && text[0] > ' ' && text.ends_with('\n') && text[text.size() - 2] > ' ' &&
         std::ranges::all_of(text, printable);
}

void emit_text(YAML::Emitter& out, const std::string& text) {
  if (!reads_as_text(text) || text.ends_with(':')) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : value.items()) {
      emit_text(out, key);
      emit(out, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    if (fits_literal_block(text)) {
      out << YAML::Literal << text.substr(0, text.size() - 1);
    } else {
      emit_text(out, text);
    }
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << compact(value);
  }
}

}  // namespace

std::vector<Json> parse_yaml(std::string_view text) {
  try {
    std::vector<Json> documents;
    int budget = 1'000'000;
    for (const YAML::Node& document : YAML::LoadAll(std::string(text))) {
      if (!document.IsNull()) documents.push_back(convert(document, 0, budget));
    }
    return documents;
  } catch (const YAML::Exception& error) {
    throw Error(ErrorKind::invalid, "malformed YAML at line {}: {}", error.mark.line + 1, error.msg);
  }
}

Json typed_scalar(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (text.empty() || text.find_first_not_of("-0123456789.") != std::string::npos) return text;
  const Json number = Json::parse(text, nullptr, false);
  return number.is_number() && number.dump() == text ? number : Json(text);
}

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace slipway

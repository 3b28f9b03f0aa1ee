#include "base/yaml.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace slipway {
namespace {

Json convert(const YAML::Node& node, Json (*typed)(const std::string&), int depth, int& budget) {
  if (depth > 100 || --budget < 0) throw Error(ErrorKind::invalid, "the YAML is too deep or too large");
  if (node.IsScalar()) {
    const std::string& tag = node.Tag();
    const bool is_typed = tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool");
    return is_typed ? typed(node.Scalar()) : Json(node.Scalar());
  }
  if (node.IsSequence()) {
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(convert(item, typed, depth + 1, budget));
    return list;
  }
  if (!node.IsMap()) return nullptr;
  Json object = Json::object();
  for (const auto& entry : node) {
    Json value = convert(entry.second, typed, depth + 1, budget);
    if (entry.first.Scalar() == "<<" && value.is_structured()) {
      for (const Json& source : value.is_array() ? value : Json::array({value})) {
        for (const auto& [key, merged] : source.items()) object.emplace(key, Json(merged));
      }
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

std::optional<size_t> runaway_nesting(std::string_view text) {
  // Brackets inside quotes count too, so this is far above the limit on real nesting.
  constexpr int kMostOpen = 10'000;
  int open = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == '{') ++open;
    if ((text[at] == ']' || text[at] == '}') && open > 0) --open;
    if (open > kMostOpen) return at;
  }
  return std::nullopt;
}

std::vector<Json> parse_yaml(std::string_view text, Json (*typed)(const std::string&)) {
  if (runaway_nesting(text)) throw Error(ErrorKind::invalid, "the YAML is too deep or too large");
  try {
    std::vector<Json> documents;
    int budget = 1'000'000;
    for (const YAML::Node& document : YAML::LoadAll(std::string(text))) {
      if (!document.IsNull()) documents.push_back(convert(document, typed, 0, budget));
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

Json kubernetes_scalar(const std::string& text) {
  static const Strings yes = words("y Y yes Yes YES true True TRUE on On ON");
  static const Strings no = words("n N no No NO false False FALSE off Off OFF");
  if (text.size() <= 5 && (is_one_of(text, yes) || is_one_of(text, no))) return is_one_of(text, yes);
  if (text.empty() || !contains("+-.0123456789", text.substr(0, 1))) return text;
  std::string digits = text.substr(text[0] == '+' || text[0] == '-' ? 1 : 0);
  std::erase(digits, '_');
  if (digits.empty() || !contains(".0123456789", digits.substr(0, 1))) return text;
  const char* end = digits.data() + digits.size();
  const auto is_whole = [end](const std::from_chars_result& read) { return read.ec == std::errc() && read.ptr == end; };
  const int sign = text[0] == '-' ? -1 : 1;
  const std::string prefix = lower(digits.substr(0, 2));
  const int named = prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 0;
  const int base = named != 0 ? named : digits[0] == '0' ? 8 : 10;
  if (int64_t whole = 0; is_whole(std::from_chars(digits.data() + (named != 0 ? 2 : 0), end, whole, base)))
    return sign * whole;
  double real = 0;
  if (!is_whole(std::from_chars(digits.data(), end, real))) return text;
  // As Go prints it, so that 1e+06 is good where a whole number is wanted.
  const bool is_integral = real < 9e18 && real == static_cast<double>(static_cast<int64_t>(real));
  return is_integral ? Json(sign * static_cast<int64_t>(real)) : Json(sign * real);
}

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace slipway

#include "core/render/template.h"

#include <mutex>

#include "base/json.h"
#include "base/yaml.h"
#include "core/data/embedded.h"

namespace slipway::render {
namespace {

void substitute(Json& node, const Json& values, const StringMap& texts) {
  if (node.is_structured()) {
    for (Json& child : node) substitute(child, values, texts);
  } else if (node.is_string()) {
    const std::string text = node;
    const bool whole = text.starts_with("${") && text.find('}') == text.size() - 1;
    node = whole ? values.at(text.substr(2, text.size() - 3)) : Json(expand(text, texts));
  }
}

// Parsing costs far more than filling in, and a plan fills each template in many times.
std::vector<Json> parsed(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Json>> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(name)) known[name] = parse_yaml(embedded("manifests/" + name));
  return known[name];
}

}  // namespace

std::vector<Json> fill(const std::string& name, const Json& values) {
  StringMap texts;
  for (const auto& [key, value] : values.items()) {
    if (value.is_string()) texts[key] = value;
  }
  std::vector<Json> documents = parsed(name);
  for (Json& document : documents) substitute(document, values, texts);
  return documents;
}

std::string config_text(const std::string& name, const Json& values, const std::vector<FreeForm>& overlays) {
  Json config = fill("node/" + name, values).at(0);
  for (const FreeForm& patch : overlays) config.merge_patch(parse_json(patch.json));
  return to_yaml(config);
}

FreeForm overlay(const std::string& name) { return {compact(fill("node/" + name, Json::object()).at(0))}; }

}  // namespace slipway::render

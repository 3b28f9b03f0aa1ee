#include "core/spec/config_fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "base/toml.h"
#include "core/data/embedded.h"
#include "core/spec/findings.h"

namespace slipway::spec {
namespace {

const Json& config_table() {
  static const Json table = parse_json(embedded("catalog/config_fields.json"));
  return table;
}

class ConfigCheck {
 public:
  ConfigCheck(const Spec& spec, std::string program, const ReadProgram& read_program)
      : program_(std::move(program)), series_(spec.kubernetes.version.series()), read_program_(read_program) {
    const Json& row = config_table().at(program_);
    is_listed_ =
        row.contains(series_) && std::ranges::count(spec.assets.overrides, program_, &AssetOverride::name) == 0;
    for (const auto& [minor, text] : row.items()) {
      if (is_listed_ && minor != "all" && minor != series_) continue;
      for (std::string& field : words(text.get<std::string>())) fields_.push_back(std::move(field));
    }
  }

  // `prefix` is the path within the file, with a final dot unless it is empty.
  void check(const Json& value, const std::string& section, const std::string& prefix,
             std::vector<UnknownConfigField>& found) {
    if (value.is_array()) {
      for (const Json& item : value) check(item, section, prefix, found);
    }
    const Strings names = names_under(prefix);
    if (!value.is_object() || names.empty()) return;
    for (const auto& [key, child] : value.items()) {
      if (is_one_of(key, names)) {
        check(child, section, prefix + key + ".", found);
      } else if (!child.is_null() && !is_in_program(key)) {
        const std::string path = section + "." + prefix + key;
        found.push_back({path, fmt::format("{}: {} {} has no field {}{}", path, program_, series_, in_quotes(key),
                                           advice(key, names))});
      }
    }
  }

 private:
  Strings names_under(const std::string& prefix) const {
    Strings names;
    for (const std::string& field : fields_) {
      if (field.starts_with(prefix) && field.find('.', prefix.size()) == std::string::npos)
        names.push_back(field.substr(prefix.size()));
    }
    return names;
  }

  // Go keeps each field's tag in the program.
  bool is_in_program(const std::string& key) {
    if (is_listed_) return false;
    if (!bytes_) bytes_ = read_program_(program_);
    return !bytes_ || contains(*bytes_, "json:\"" + key + "\"") || contains(*bytes_, "json:\"" + key + ",");
  }

  std::string advice(const std::string& key, const Strings& names) const {
    const auto elsewhere = std::ranges::find_if(
        fields_, [&](const std::string& field) { return field == key || field.ends_with("." + key); });
    if (elsewhere != fields_.end()) return "; it belongs at " + *elsewhere;
    const std::string near = suggestion(key, names);
    return near.empty() ? "; remove it" : near;
  }

  const std::string program_;
  const std::string series_;
  const ReadProgram& read_program_;
  bool is_listed_ = false;  // the table has this very program
  Strings fields_;
  std::optional<std::string> bytes_;
};

// The keys that have values, by their paths. Tables whose keys are the user's own, or another program's, are left out.
void collect_toml_keys(const Json& table, const std::string& path, StringMap& keys) {
  static const Strings open =
      words("options timeouts headers header labels annotations proxy_plugins stream_processors");
  for (const auto& [key, value] : table.items()) {
    const std::string below = path + "." + (contains(key, ".") ? '"' + key + '"' : key);
    if (!value.is_object()) {
      keys[below] = key;
    } else if (!is_one_of(key, open)) {
      collect_toml_keys(value, below, keys);
    }
  }
}

Strings toml_tags_in(std::string_view program) {
  constexpr std::string_view kMark = "toml:\"";
  Strings names;
  for (size_t at = program.find(kMark); at != std::string::npos; at = program.find(kMark, at)) {
    at += kMark.size();
    names.emplace_back(program.substr(at, program.find_first_of("\",", at) - at));
  }
  return names;
}

}  // namespace

std::string suggestion(const std::string& typed, const Strings& choices) {
  const auto near = closest(typed, choices);
  return near ? fmt::format("; did you mean \"{}\"?", *near) : "";
}

std::vector<UnknownConfigField> unknown_config_fields(const Spec& spec, const ReadProgram& read_program) {
  std::vector<UnknownConfigField> found;
  const auto check = [&](const std::string& program, const std::string& section, const FreeForm& config) {
    if (config != FreeForm{})
      ConfigCheck(spec, program, read_program).check(parse_json(config.json), "spec." + section + ".config", "", found);
  };
  check("kubelet", "kubelet", spec.kubelet.config);
  for (const NodeGroup& group : spec.node_groups)
    check("kubelet", "nodeGroups[" + group.name + "].kubelet", group.kubelet.config);
  check("kube-proxy", "kubeProxy", spec.kube_proxy.config);
  check("kube-scheduler", "scheduler", spec.scheduler.config);
  return found;
}

std::vector<UnknownConfigField> unknown_containerd_fields(const Spec& spec, const ReadProgram& read_program) {
  StringMap keys;
  collect_toml_keys(parse_json(toml_as_json(spec.containerd.config)), "spec.containerd.config", keys);
  const std::optional<std::string> program = keys.empty() ? std::nullopt : read_program("containerd");
  if (!program) return {};
  // A key need not be a tag: containerd matches untagged fields in any case, and renames the keys of older formats.
  const Strings tags = toml_tags_in(*program);
  std::erase_if(keys, [&](const auto& entry) { return is_one_of(entry.second, tags); });
  const std::string text = keys.empty() ? "" : lower(*program);
  std::vector<UnknownConfigField> found;
  for (const auto& [path, key] : keys) {
    if (contains(text, lower(key))) continue;
    const std::string near = suggestion(key, tags);
    found.push_back({path, fmt::format("{}: containerd has no field {}{}", path, in_quotes(key),
                                       near.empty() ? "; remove it" : near)});
  }
  return found;
}

}  // namespace slipway::spec

#include "core/spec/unknown_field.h"

#include <algorithm>

#include "core/spec/fields.h"
#include "core/spec/findings.h"

namespace slipway::spec {
namespace {

constexpr size_t kMostHomes = 4;

// The fields of that name elsewhere, narrowed to those that share the longest start with `path`.
Strings namesakes(const std::string& name, const std::string& path) {
  const std::string ending = "." + lower(name);
  const std::string start = path + ".";
  Strings best;
  size_t best_shared = 0;
  for (const std::string& declared : declared_paths()) {
    if (!("." + lower(declared)).ends_with(ending)) continue;
    const std::string both = declared.substr(0, std::ranges::mismatch(declared, start).in1 - declared.begin());
    const size_t shared = both.find_last_of(".[") + 1;
    if (shared > best_shared) best.clear();
    best_shared = std::max(best_shared, shared);
    if (shared == best_shared) best.push_back(declared);
  }
  // Of many, those in the items of some list are the least likely.
  const auto in_a_list = [&](const std::string& home) { return home.find('[', best_shared) != std::string::npos; };
  if (best.size() > kMostHomes) std::erase_if(best, in_a_list);
  return best.size() > kMostHomes ? Strings{} : best;
}

}  // namespace

UnknownField explain_unknown(const std::string& key, const Binding& section, const std::string& path, bool in_spec) {
  const std::string problem =
      fmt::format("unknown field {} {}; ", in_quotes(key), path.empty() ? "at the top level" : "in " + path);
  Strings names;
  for (const Field& field : section.fields) names.push_back(field.name);
  const auto near = closest(key, names);
  const bool only_case_differs = near && lower(*near) == lower(key);

  if (Strings homes = namesakes(key, path); in_spec && !only_case_differs && !homes.empty()) {
    std::string message = problem + "it belongs at " + alternatives(homes);
    if (near) {
      message += fmt::format(", or did you mean \"{}\"?", *near);
      homes.push_back(child_path(path, *near));
    }
    return {message, homes};
  }
  if (near) return {problem + suggest(key, names), {child_path(path, *near)}};
  if (section.field("config") != nullptr && section.field("extraArgs") != nullptr) {
    return {problem + "the component's own settings go under config, and its flags under extraArgs"};
  }
  return {problem + "use " + alternatives(names) + (path.empty() ? ", or start its name with x-" : "")};
}

}  // namespace slipway::spec

#include "adapters/addons/catalog.h"

#include "adapters/addons/ranges.h"
#include "adapters/addons/wiring.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "core/data/embedded.h"
#include "core/model/addons.h"
#include "core/spec/dump.h"

namespace slipway::addons {
namespace {

Strings texts(const Json& entry, std::string_view path) {
  const Json& list = dig(entry, path);
  return list.is_null() ? Strings{} : list.get<Strings>();
}

ChartSource chart_of(const Json& entry) {
  return {.repository = dig_text(entry, "/chart/repository"),
          .name = dig_text(entry, "/chart/name"),
          .version = dig_text(entry, "/chart/version")};
}

std::string version_of(const Json& entry) {
  return dig_text(entry, entry.contains("chart") ? "/chart/version" : "/version");
}

bool is_plain_map(const Json& value) {
  return value.is_object() && (value.empty() || !value.begin().key().starts_with('$'));
}

// As Helm merges values. A null stays, for Helm to remove the chart's own value by.
void merge(Json& values, const Json& over) {
  for (const auto& [key, value] : over.items()) {
    if (is_plain_map(value) && is_plain_map(values[key])) {
      merge(values[key], value);
    } else {
      values[key] = value;
    }
  }
}

Json::json_pointer pointer_to(const std::string& dotted) {
  return Json::json_pointer("/" + join(split(dotted, '.'), "/"));
}

// What `when.spec` and `$spec` read: the spec's fields, and the pod range of each family as ipv4 and ipv6.
Json fields_of(const Spec& spec) {
  Json fields = dig(spec::to_json(spec), "/spec");
  for (const Cidr& range : spec.is_existing() ? std::vector<Cidr>{} : spec.network.pod_cidrs)
    fields[range.family() == Family::ipv4 ? "ipv4" : "ipv6"] = range.str();
  return fields;
}

bool matches(const Json& value, const Json& wanted) {
  if (wanted.is_boolean()) return wanted == (!value.is_null() && value != false);
  return wanted.is_array() ? std::ranges::count(wanted, value) > 0 : value == wanted;
}

void put_fields(Json& value, const Json& fields, bool as_text = false) {
  if (!value.is_structured()) return;
  if (value.contains("$spec")) {
    const Json field = dig(fields, pointer_to(value["$spec"].get<std::string>()).to_string());
    value = as_text && !field.is_string() ? Json(compact(field)) : field;
    return;
  }
  for (Json& child : value) put_fields(child, fields, as_text || value.contains(reference::kJoin));
}

class Expansion {
 public:
  Expansion(const Spec& spec, Strings& warnings) : spec_(spec), fields_(fields_of(spec)), warnings_(warnings) {
    for (const AddonSpec& addon : spec.addons) by_entry_[addon.catalog].push_back(addon.name);
  }

  void fill(AddonSpec& addon) const {
    const Json entry = entry_named(addon.catalog);
    const bool is_pinned = addon.chart.empty() && addon.manifests.empty();
    check(addon, entry, is_pinned);
    if (is_pinned) {
      addon.chart = chart_of(entry);
      for (const Json& file : dig(entry, "/manifests"))
        addon.manifests.push_back({.url = dig_text(file, "/url"), .sha256 = dig_text(file, "/sha256")});
    }
    if (addon.chart.empty() && entry.contains("chart") && addon.values != FreeForm{})
      throw Error(ErrorKind::invalid, "it has manifests in the place of {}'s chart, so it takes no values",
                  addon.catalog);
    if (addon.namespace_name.empty()) addon.namespace_name = dig_text(entry, "/namespace");
    // A namespace of the operator's choosing may be shared, so its level is theirs to set.
    if (addon.pod_security.empty() && addon.namespace_name == dig_text(entry, "/namespace"))
      addon.pod_security = dig_text(entry, "/podSecurity");
    addon.retain = addon.retain || dig(entry, "/retain") == true;
    for (std::string& manager : texts(entry, "/yieldTo")) addon.yield_to.push_back(std::move(manager));
    for (const char* list : {"/needs", "/after"}) {
      for (const std::string& other : texts(entry, list)) {
        if (by_entry_.contains(other)) std::ranges::copy(by_entry_.at(other), std::back_inserter(addon.after));
      }
    }
    const Json given = is_pinned ? renamed(addon, entry) : parse_json(addon.values.json);
    addon.values.json = compact(values_of(entry, given, !addon.chart.empty()));
  }

 private:
  Json values_of(const Json& entry, const Json& given, bool has_chart) const {
    Json ours = Json::object();
    Json wiring = Json::array();
    merge(ours, dig(entry, "/values"));
    for (const Json& variant : dig(entry, "/when")) {
      if (!holds(variant, given)) continue;
      merge(ours, dig(variant, "/values"));
      if (variant.contains("patches") || variant.contains("objects") || variant.contains("restart"))
        wiring.push_back({{"patches", dig(variant, "/patches")}, {"objects", dig(variant, "/objects")}});
    }
    put_fields(ours, fields_);
    put_fields(wiring, fields_);
    Json values = ours;
    merge(values, given);
    if (!entry.contains("chart") && !has_chart) check_values({{"values", ours}}, values);
    // It fits only the kind of source that the entry has. Among the values its references are resolved too, and
    // `global` is the one key that every chart's schema lets through. wire() takes it from there.
    if (!wiring.empty() && has_chart == entry.contains("chart")) merge(values, {{"global", {{"slipway", wiring}}}});
    return values;
  }

  void check(const AddonSpec& addon, const Json& entry, bool is_pinned) const {
    const std::string range = dig_text(entry, "/kubernetes");
    if (is_pinned && !is_in_range(spec_.kubernetes.version, range)) {
      throw Error(ErrorKind::invalid, "{} {} is for Kubernetes {}, and the cluster is to have {}", addon.catalog,
                  version_of(entry), range, spec_.kubernetes.version.str())
          .next("give the add-on the `chart` or `manifests` of a release that suits");
    }
    for (const std::string& other : texts(entry, "/needs")) {
      if (!by_entry_.contains(other))
        throw Error(ErrorKind::invalid, "{} needs {}", addon.catalog, other)
            .next(fmt::format("add {{name: {0}, catalog: {0}}} to spec.addons", other));
    }
    if (const std::string warning = dig_text(entry, "/warning"); is_pinned && !warning.empty())
      warnings_.push_back(fmt::format("add-on {}: {}", addon.name, warning));
    if (const std::string successor = dig_text(entry, "/successor"); !successor.empty())
      warnings_.push_back(fmt::format("add-on {}: its upstream has retired {}; its successor is {}", addon.name,
                                      addon.catalog, successor));
  }

  bool holds(const Json& variant, const Json& given) const {
    for (const auto& [path, wanted] : dig(variant, "/given").items()) {
      if (!matches(dig(given, pointer_to(path).to_string()), wanted)) return false;
    }
    for (const auto& [path, wanted] : dig(variant, "/spec").items()) {
      if (!matches(dig(fields_, pointer_to(path).to_string()), wanted)) return false;
    }
    const std::string other = dig_text(variant, "/with");
    // As the file has it, so that scaling changes no add-on.
    int nodes = 0;
    for (const NodeGroup& group : spec_.node_groups) nodes += group.count;
    return (other.empty() || by_entry_.contains(other)) && nodes >= dig_number(variant, "/nodes");
  }

  // The operator's values, by the names that the pinned release has for them.
  Json renamed(const AddonSpec& addon, const Json& entry) const {
    Json values = parse_json(addon.values.json);
    for (const auto& [old_name, new_name] : dig(entry, "/renamed").items()) {
      const auto from = pointer_to(old_name);
      if (!values.contains(from)) continue;
      const auto to = pointer_to(new_name.get<std::string>());
      if (values.contains(to))
        throw Error(ErrorKind::invalid, "values.{} is the old name of {}, and both are set", old_name,
                    compact(new_name));
      Json moved;
      moved[to] = values[from];
      values[from.parent_pointer()].erase(from.back());
      merge(values, moved);
      warnings_.push_back(
          fmt::format("add-on {}: values.{} is now called {}", addon.name, old_name, new_name.get<std::string>()));
    }
    return values;
  }

  const Spec& spec_;
  const Json fields_;
  Strings& warnings_;
  std::map<std::string, Strings> by_entry_;
};

// Add-ons that share a namespace get the laxest level that any of them needs.
void share_levels(std::vector<AddonSpec>& addons) {
  for (const char* level : {"privileged", "baseline"}) {
    for (const AddonSpec& lax : addons) {
      for (AddonSpec& other : addons) {
        const bool is_stricter = other.pod_security == "baseline" || other.pod_security == "restricted";
        if (lax.pod_security == level && other.namespace_name == lax.namespace_name && is_stricter)
          other.pod_security = level;
      }
    }
  }
}

// All others wait for it, but for those that it waits for itself.
void put_first(const std::string& name, std::vector<AddonSpec>& addons) {
  if (name.empty()) return;
  Strings early = {name};
  for (size_t i = 0; i < early.size(); ++i) {
    const auto addon = std::ranges::find(addons, early[i], &AddonSpec::name);
    for (const std::string& other : addon == addons.end() ? Strings{} : addon->after) {
      if (!is_one_of(other, early)) early.push_back(other);
    }
  }
  for (AddonSpec& addon : addons) {
    if (!is_one_of(addon.name, early) && !is_one_of(name, addon.after)) addon.after.push_back(name);
  }
}

}  // namespace

Json entry_named(const std::string& name) { return parse_yaml(embedded("catalog/addons/" + name + ".yaml")).at(0); }

std::vector<CatalogEntry> catalog() {
  std::vector<CatalogEntry> entries;
  for (const std::string& name : embedded_stems("catalog/addons/")) {
    const Json entry = entry_named(name);
    entries.push_back({name, dig_text(entry, "/summary"), chart_of(entry), version_of(entry),
                       dig_text(entry, "/kubernetes"), dig_text(entry, "/proof"), dig_text(entry, "/successor")});
  }
  return entries;
}

std::vector<AddonSpec> expand_addons(const Spec& spec, Strings& warnings) {
  if (spec.addons.empty()) return {};
  std::vector<AddonSpec> addons = spec.addons;
  const Expansion expansion(spec, warnings);
  for (AddonSpec& addon : addons) {
    if (!addon.catalog.empty()) with_context("add-on " + addon.name, [&] { expansion.fill(addon); });
    if (addon.namespace_name.empty()) addon.namespace_name = "default";
  }
  share_levels(addons);
  put_first(network_addon(spec), addons);
  const std::map<std::string, int> depth = depths(addons);
  for (const AddonSpec& addon : addons) {
    if (!depth.contains(addon.name))
      throw Error(ErrorKind::invalid,
                  "add-on {} could never begin: with the catalogue's own order, `after` goes round in a circle",
                  addon.name);
  }
  std::ranges::stable_sort(addons, {}, [&](const AddonSpec& addon) { return depth.at(addon.name); });
  return addons;
}

}  // namespace slipway::addons

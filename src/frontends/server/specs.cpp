// The part of frontends/server/changes.h that makes specs.
#include <malloc.h>

#include <algorithm>
#include <mutex>

#include "adapters/kube/follow.h"
#include "app/files/spec_files.h"
#include "base/error.h"
#include "base/yaml.h"
#include "core/spec/dump.h"
#include "core/spec/names.h"
#include "core/spec/tenant_fields.h"
#include "frontends/server/changes.h"

namespace slipway::server {
namespace {

// No path of a tenant's is read, so it has no folder.
spec::Source tenant_source(const std::string& text) { return {"spec", "/nonexistent", text}; }

Json file_with(const std::string& name, const Json& fields) {
  return {{"apiVersion", "slipway/v1"}, {"kind", "Cluster"}, {"metadata", {{"name", name}}}, {"spec", fields}};
}

Json fields_of(const Spec& spec) { return spec::to_json(spec)["spec"]; }

StringMap files_of(const Spec& spec) { return kube::string_map(parse_json(spec::freeze(spec))["files"]); }

// Reading YAML can take 150 times the text's size in memory, so large texts are read one at a time.
class ReadingTurn {
 public:
  explicit ReadingTurn(const std::string& text) : lock_(mutex_, std::defer_lock) {
    if (text.size() > kSmallText) lock_.lock();
  }
  // Otherwise each thread's heap would keep its own peak.
  ~ReadingTurn() {
    if (lock_.owns_lock()) ::malloc_trim(0);
  }

 private:
  static constexpr size_t kSmallText = size_t{16} << 10;
  static inline std::mutex mutex_;
  std::unique_lock<std::mutex> lock_;
};

bool has_spec(const Entry& entry) { return entry.cluster || entry.tenancy.order; }

}  // namespace

Spec latest_spec(const Call& call, const Entry& entry) {
  if (!entry.damage.empty()) require_created(entry);
  if (entry.cluster) return Visit(call, entry).workspace.spec();
  const std::optional<Order>& order = entry.tenancy.order;
  if (!order || order->sealed_specs.empty()) return entry.spec;
  Spec whole = specs_of(*order).front();
  whole.headcount = entry.spec.headcount;
  return whole;
}

std::string name_in_file(const Call& call, const std::string& text) {
  const ReadingTurn turn(text);
  const std::string name = spec::check_tenant_file(tenant_source(text), call.service.config.addon_names()).name;
  if (name.empty()) throw Error(ErrorKind::invalid, "spec: metadata.name is required; add it");
  return spec::canonical_name("cluster name", name);
}

Spec spec_from_file(const Call& call, const Entry& entry, const std::string& text) {
  const Config& config = call.service.config;
  const std::optional<Spec> earlier =
      has_spec(entry) && !entry.spec.name.empty() ? std::optional(latest_spec(call, entry)) : std::nullopt;
  Json reserved = spec::split_tenant_fields(earlier ? fields_of(*earlier) : config.cluster_for(entry.tenancy.project),
                                            config.addon_names())
                      .reserved;
  Strings addons;
  for (const Json& addon : dig(reserved, "/addons")) addons.push_back(lower(trim(dig_text(addon, "/name"))));
  const ReadingTurn turn(text);
  const spec::Outline outline = spec::check_tenant_file(tenant_source(text), addons);
  if (!outline.name.empty() && lower(trim(outline.name)) != lower(entry.tenancy.name))
    throw Error(ErrorKind::invalid, "spec: metadata.name is not {}, and a cluster cannot be renamed",
                entry.tenancy.name);
  Json groups = Json::array();
  for (const Json& group : dig(reserved, "/nodeGroups")) {
    if (is_one_of(dig_text(group, "/name"), outline.groups)) groups.push_back(group);
  }
  reserved.erase("nodeGroups");
  if (!groups.empty()) reserved["nodeGroups"] = groups;

  // The defaults are for a cluster's beginning: afterwards its own spec shows them, and they may change.
  const Json defaults = earlier ? Json::object() : spec::split_tenant_fields(config.cluster, config.addon_names()).open;
  // The operator's part comes last, so that no null of the tenant's takes any of it away.
  return app::load_sources({{"", config.directory, compact(file_with(entry.key, defaults))},
                            tenant_source(text),
                            {"", config.directory, compact({{"metadata", {{"name", entry.key}}}, {"spec", reserved}})}},
                           earlier ? files_of(*earlier) : StringMap{});
}

std::string file_from_spec(const Call& call, const Entry& entry) {
  const Json open =
      spec::split_tenant_fields(fields_of(latest_spec(call, entry)), call.service.config.addon_names()).open;
  // What is empty says nothing, and would bury the rest.
  const std::function<void(Json&)> prune = [&](Json& section) {
    Strings empty;
    for (const auto& [key, value] : section.items()) {
      if (value.is_structured() && !is_one_of(key, words("labels values config extraArgs requiredClaims")))
        prune(value);
      if (section.is_object() && !is_one_of(key, words("upstreams usernamePrefix groupsPrefix")) &&
          (value.is_structured() ? value.empty() : value == Json("")))
        empty.push_back(key);
    }
    for (const std::string& key : empty) section.erase(key);
  };
  Json fields = open;
  prune(fields);
  return to_yaml(file_with(entry.tenancy.name, fields));
}

Spec spec_from_fields(const Call& call, const Entry& entry, const Json& fields, const Spec* earlier) {
  return app::load_sources({{"", call.service.config.directory, compact(file_with(entry.key, fields))}},
                           earlier != nullptr ? files_of(*earlier) : StringMap{});
}

Spec edited(const Call& call, const Entry& entry, const Spec& spec, const std::function<void(Json& fields)>& edit) {
  Json fields = fields_of(spec);
  edit(fields);
  return spec_from_fields(call, entry, fields, &spec);
}

Json& group_in(Json& fields, const std::string& name) {
  for (Json& group : fields["nodeGroups"]) {
    if (group["name"] == name) return group;
  }
  throw Error(ErrorKind::invalid, "the spec has no node group {}", name);
}

}  // namespace slipway::server

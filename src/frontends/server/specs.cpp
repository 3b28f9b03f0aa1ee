// The part of frontends/server/changes.h that makes specs.
#include <algorithm>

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

bool has_spec(const Entry& entry) { return entry.cluster || entry.tenancy.order; }

}  // namespace

Spec latest_spec(const Call& call, const Entry& entry) {
  if (!entry.damage.empty()) require_created(entry);
  return entry.cluster ? Visit(call, entry).workspace.spec() : entry.spec;
}

std::string name_in_file(const Call& call, const std::string& text) {
  const std::string name = spec::check_tenant_file(tenant_source(text), call.service.config.addon_names()).name;
  if (name.empty()) throw Error(ErrorKind::invalid, "spec: metadata.name is required; add it");
  return spec::canonical_name("cluster name", name);
}

Spec spec_from_file(const Call& call, const Entry& entry, const std::string& text) {
  const Config& config = call.service.config;
  const std::optional<Spec> earlier =
      has_spec(entry) && !entry.spec.name.empty() ? std::optional(latest_spec(call, entry)) : std::nullopt;
  Json reserved =
      spec::split_tenant_fields(earlier ? fields_of(*earlier) : config.cluster, config.addon_names()).reserved;
  Strings addons;
  for (const Json& addon : dig(reserved, "/addons")) addons.push_back(lower(trim(dig_text(addon, "/name"))));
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

void admit(const Call& call, const Entry& entry, const Spec& spec) {
  const Config& config = call.service.config;
  if (call.caller.is_operator()) return;
  if (!entry.cluster && spec.provider.kind == ProviderKind::local && !config.local_provider) {
    throw Error(ErrorKind::denied,
                "this server would make the cluster on its own machine, which is no security boundary")
        .next("its operator can choose another provider, or set tenants.localProvider");
  }
  const auto most_of = [](const Spec& of) {
    int nodes = 0;
    for (const NodeGroup& group : of.node_groups) nodes += group.most();
    return nodes;
  };
  if (most_of(spec) > std::max(config.max_nodes, most_of(entry.spec)))
    throw Error(ErrorKind::denied, "the cluster could have {} nodes, and this server allows {}", most_of(spec),
                config.max_nodes);
  for (const NodeGroup& group : spec.node_groups) {
    if (group.pool.empty() || is_one_of(group.pool, config.pools) ||
        std::ranges::count(entry.spec.node_groups, group.pool, &NodeGroup::pool) > 0)
      continue;
    throw Error(ErrorKind::denied, "pool {} is not one that this server offers{}", group.pool,
                config.pools.empty() ? "" : "; it offers " + join(config.pools, ", "));
  }
}

}  // namespace slipway::server

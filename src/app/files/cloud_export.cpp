#include "app/files/cloud_export.h"

#include "adapters/os/user.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/data/embedded.h"
#include "core/render/cloud.h"
#include "providers/cloud/tofu.h"

namespace slipway::app {
namespace {

// Null if the folder is empty.
Json earlier_export(const Spec& spec, const os::Path& folder) {
  if (os::list_directory(folder).empty()) return {};
  const Json variables =
      Json::parse(os::read_file_if_present(folder / cloud::kVariablesFile).value_or(""), nullptr, false);
  if (dig_text(variables, "/cluster/name") == spec.name &&
      dig_text(variables, "/spec/cloud") == spec.provider.cloud.name())
    return variables;
  throw Error(ErrorKind::invalid, "{} is not empty, and holds no export of cluster {} on {}", folder.native(),
              spec.name, spec.provider.cloud.name())
      .next("name a new folder");
}

CloudRecord machines_for(const Spec& spec, const Json& earlier) {
  Strings names;
  if (spec.provider.cloud.topology == Topology::bastion) names.push_back(kBastion);
  for (const WantedNode& node : wanted_nodes(spec)) names.push_back(node.name);
  const Json& made = dig(earlier, "/machines");
  std::ranges::stable_partition(names, [&](const std::string& name) { return made.contains(name); });
  CloudRecord record;
  for (const std::string& name : names) {
    MachineOrder order = order_for(spec, record, name);
    // Another zone would be another machine, with blank volumes.
    if (made.contains(name)) order.zone = dig_text(made[name], "/zone");
    record.machines[name] = {order};
  }
  return record;
}

}  // namespace

Strings export_terraform(const Spec& spec, const os::Path& folder) {
  const CloudSpec& cloud = spec.provider.cloud;
  if (!spec.in_cloud())
    throw Error(ErrorKind::invalid, "the provider is {}, and only a cloud can be exported",
                provider_name(spec.provider));
  if (cloud.authorized_keys.empty()) {
    throw Error(ErrorKind::invalid, "nobody could log in to the machines of an export that has no key")
        .next(fmt::format("put your SSH public key in spec.provider.{}.authorizedKeys", cloud.name()));
  }
  const os::AsInvokingUser user;
  const Json earlier = earlier_export(spec, folder);
  const std::string id =
      earlier.is_null() ? to_hex(random_bytes(3)) : split(dig_text(earlier, "/cluster/prefix"), '-').back();
  Json variables = render::cloud_variables(spec, id, machines_for(spec, earlier), {});
  variables["spec"] = {{"cloud", cloud.name()}, {"endpoint", spec.api.endpoint}};
  for (const NodeGroup& group : spec.node_groups) variables["spec"]["groups"].push_back(group.name);

  os::write_file(folder / cloud::kVariablesFile, pretty(variables));
  // The module may have been edited, and a team's own changes are theirs to keep.
  if (os::exists(folder / "export.tf")) return {cloud::kVariablesFile};
  cloud::write_module(cloud.name(), folder);
  os::write_file(folder / "export.tf", embedded("clouds/export.tf"));
  return os::list_directory(folder);
}

}  // namespace slipway::app

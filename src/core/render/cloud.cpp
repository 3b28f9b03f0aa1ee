#include "core/render/cloud.h"

#include "base/json.h"

namespace slipway::render {
namespace {

// The module ignores changes to a made machine's, and some providers refuse an empty one.
constexpr const char* kSpentUserData = "#cloud-config\n{}\n";

Json settings_of(const CloudSpec& cloud) {
  Json settings = Json::object();
  if (!cloud.account_field().empty()) settings[cloud.account_field()] = cloud.account;
  if (cloud.kind == Cloud::openstack) settings["externalNetwork"] = cloud.external_network;
  return settings;
}

void add_machine(Json& variables, const std::string& name, const CloudMachine& machine, bool is_public, bool is_lost) {
  const MachineOrder& order = machine.order;
  const MachineSpec& shape = order.shape;
  Json tags = variables["cluster"]["tags"];
  tags.update({{"slipway-group", order.group}, {"slipway-role", order.role}, {"slipway-node", name}});
  for (const auto& [use, volume] :
       {std::pair{"etcd", shape.etcd_volume}, std::pair{"containers", shape.container_volume}}) {
    if (volume.size == 0) continue;
    variables["volumes"][name + "/" + use] = {{"machine", name},     {"use", use},          {"zone", order.zone},
                                              {"size", volume.size}, {"type", volume.type}, {"tags", tags}};
  }
  if (is_lost) return;
  variables["machines"][name] = {{"group", order.group},
                                 {"role", order.role},
                                 {"zone", order.zone},
                                 {"type", shape.type},
                                 {"image", shape.image},
                                 {"image_id", machine.ready ? machine.image_id : ""},
                                 {"spot", shape.spot == true},
                                 {"public", is_public},
                                 {"boot", {{"size", shape.boot_volume.size}, {"type", shape.boot_volume.type}}},
                                 {"tags", tags}};
}

}  // namespace

Strings authorized_keys(const Spec& spec, const CloudKeys& keys) {
  Strings all = spec.provider.cloud.authorized_keys;
  if (!keys.login.public_key.empty()) all.insert(all.begin(), keys.login.public_key);
  return all;
}

Json cloud_variables(const Spec& spec, const std::string& cluster_id, const CloudRecord& record, const CloudKeys& keys,
                     const Strings& lost) {
  const CloudSpec& cloud = spec.provider.cloud;
  const std::string prefix = cloud_prefix(spec.name, cluster_id);
  const Strings logins = authorized_keys(spec, keys);
  StringMap tags = cloud.tags;
  tags.insert({{"slipway-cluster", spec.name}, {"slipway-id", prefix}});
  Json variables = {
      {"cluster", {{"name", spec.name}, {"prefix", prefix}, {"tags", tags}}},
      {"region", cloud.region},
      {"zones", cloud.zones},
      {"settings", settings_of(cloud)},
      {"topology", topologies().at(static_cast<size_t>(cloud.topology))},
      {"network",
       {{"cidr", cloud.network.cidr.str()},
        {"existing", cloud.network.existing},
        {"subnets", cloud.network.subnets},
        {"public_subnets", cloud.network.public_subnets}}},
      {"api", {{"port", spec.api.port}, {"ranges", as_strings(cloud.access.api.value_or(cloud.access.ssh))}}},
      {"dns", {{"zone", cloud.dns.zone}, {"name", cloud.dns.name}}},
      {"pods",
       {{"cidr", spec.network.pod_cidrs.front().str()},
        {"unencapsulated", sends_unencapsulated(spec.network)},
        {"native", spec.network.plugin == NetworkPlugin::amazon_vpc}}},
      {"addons",
       {{"controller", is_one_of("controller", cloud.addons)}, {"storage", is_one_of("storage", cloud.addons)}}},
      {"login", {{"user", kCloudUser}, {"public_key", logins.at(0)}}},
      {"rules", firewall_rules(spec)},
      {"machines", Json::object()},
      {"user_data", Json::object()},
      {"volumes", Json::object()}};
  for (const auto& [name, machine] : record.machines) {
    if (machine.released) continue;
    add_machine(variables, name, machine, name == kBastion || cloud.topology == Topology::open, is_one_of(name, lost));
    if (is_one_of(name, lost)) continue;
    const auto key = keys.first_boot.find(name);
    variables["user_data"][name] = machine.ready ? kSpentUserData
                                                 : user_data(name, machine.order.shape, logins,
                                                             key == keys.first_boot.end() ? Secret() : key->second.key);
  }
  return variables;
}

}  // namespace slipway::render

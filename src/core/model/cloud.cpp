#include "core/model/cloud.h"

#include <fmt/core.h>

#include <algorithm>

namespace slipway {
namespace {

void fill(std::string& value, const std::string& otherwise) {
  if (value.empty()) value = otherwise;
}

MachineSpec over(MachineSpec own, const MachineSpec& defaults) {
  fill(own.type, defaults.type);
  fill(own.image, defaults.image);
  fill(own.user_data, defaults.user_data);
  if (!own.spot) own.spot = defaults.spot;
  for (const auto volume : {&MachineSpec::boot_volume, &MachineSpec::etcd_volume, &MachineSpec::container_volume}) {
    if ((own.*volume).size == 0) (own.*volume).size = (defaults.*volume).size;
    fill((own.*volume).type, (defaults.*volume).type);
  }
  return own;
}

MachineSpec bastion_of(const Spec& spec) {
  const CloudSpec& cloud = spec.provider.cloud;
  const auto controllers = std::ranges::find(spec.node_groups, Role::controller, &NodeGroup::role);
  const MachineSpec like = over(cloud.machine, machine_of(spec, *controllers));
  return over(cloud.bastion, {like.type, like.image, like.user_data, false, like.boot_volume});
}

Strings zones_of_bastion(const CloudSpec& cloud) {
  return cloud.bastion_zone.empty() ? cloud.zones : Strings{cloud.bastion_zone};
}

std::string emptiest_zone(const Strings& zones, const CloudRecord& record, const std::string& name,
                          const MachineOrder& order) {
  std::map<std::string, int> taken;
  for (const auto& [other, machine] : record.machines) {
    const bool is_peer =
        order.role == "controller" ? machine.order.role == order.role : machine.order.group == order.group;
    if (is_peer && other != name && !machine.released) ++taken[machine.order.zone];
  }
  // Ties go by the node's number, so that a replacement returns to its zone and a shrinking group stays even.
  Strings in_turn = zones;
  const int64_t number = parse_integer(name.substr(name.rfind('-') + 1)).value_or(1);
  std::ranges::rotate(in_turn, in_turn.begin() + (number - 1) % std::ssize(zones));
  return *std::ranges::min_element(in_turn, {}, [&](const std::string& zone) { return taken[zone]; });
}

std::string described(const VolumeSpec& volume) {
  return std::string(trim(fmt::format("{} {}", volume.size > 0 ? fmt::format("{}Gi", volume.size) : "", volume.type)));
}

}  // namespace

const Strings& cloud_names() {
  static const Strings names = words("openstack aws gce azure hetzner scaleway");
  return names;
}

const Strings& topologies() {
  static const Strings names = words("bastion public private");
  return names;
}

const std::string& CloudSpec::name() const { return cloud_names().at(static_cast<size_t>(kind)); }

const std::string& CloudSpec::account_field() const {
  static const Strings fields = {"cloud", "profile", "project", "subscription", "", "project"};
  return fields.at(static_cast<size_t>(kind));
}

std::string cloud_prefix(const std::string& cluster_name, const std::string& cluster_id) {
  // AWS allows a load balancer 32 characters, and keeps two beginnings for itself. GCE wants a letter first.
  const bool is_barred = std::isdigit(static_cast<unsigned char>(cluster_name.front())) != 0 ||
                         is_one_of(split(cluster_name, '-').front(), {"internal", "sg"});
  std::string name = (is_barred ? "k" : "") + cluster_name;
  name.resize(name.find_last_not_of('-', 15) + 1);
  return name + "-" + (cluster_id.empty() ? "000000" : cluster_id.substr(0, 6));
}

MachineSpec machine_of(const Spec& spec, const NodeGroup& group) {
  MachineSpec shape =
      over(over(group.machine, spec.provider.cloud.machine), {.user_data = "cloud-init", .spot = false});
  if (group.role != Role::controller) shape.etcd_volume = {};
  return shape;
}

const Strings& zones_of(const Spec& spec, const NodeGroup& group) {
  return group.zones.empty() ? spec.provider.cloud.zones : group.zones;
}

MachineOrder order_for(const Spec& spec, const CloudRecord& record, const std::string& name) {
  if (name == kBastion) {
    const Strings zones = zones_of_bastion(spec.provider.cloud);
    return {kBastion, kBastion, zones.empty() ? "" : zones.front(), bastion_of(spec)};
  }
  const NodeGroup& group = group_named(spec, name.substr(0, name.rfind('-')));
  MachineOrder order{group.name, std::string(role_name(group.role)), "", machine_of(spec, group)};
  if (const Strings& zones = zones_of(spec, group); !zones.empty())
    order.zone = spec.headcount.zones.contains(name) && is_one_of(spec.headcount.zones.at(name), zones)
                     ? spec.headcount.zones.at(name)
                     : emptiest_zone(zones, record, name, order);
  return order;
}

std::string why_outdated(const Spec& spec, const MachineOrder& order) {
  const auto group = std::ranges::find(spec.node_groups, order.group, &NodeGroup::name);
  const bool is_bastion = order.role == kBastion;
  if (!is_bastion && group == spec.node_groups.end()) return "";
  const MachineSpec& has = order.shape;
  const MachineSpec wanted = is_bastion ? bastion_of(spec) : machine_of(spec, *group);
  Strings differences;
  const auto compare = [&](std::string_view field, const std::string& from, const std::string& to) {
    if (from != to)
      differences.push_back(
          fmt::format("{}: {} -> {}", field, from.empty() ? "(none)" : from, to.empty() ? "(none)" : to));
  };
  compare("machine.type", has.type, wanted.type);
  compare("machine.image", has.image, wanted.image);
  compare("machine.userData", has.user_data, wanted.user_data);
  compare("machine.spot", has.spot == true ? "true" : "false", wanted.spot == true ? "true" : "false");
  compare("machine.bootVolume", described(has.boot_volume), described(wanted.boot_volume));
  compare("machine.etcdVolume", described(has.etcd_volume), described(wanted.etcd_volume));
  compare("machine.containerVolume", described(has.container_volume), described(wanted.container_volume));
  const Strings zones = is_bastion ? zones_of_bastion(spec.provider.cloud) : zones_of(spec, *group);
  if (!zones.empty() && !is_one_of(order.zone, zones)) compare("zone", order.zone, join(zones, " or "));
  return join(differences, ", ");
}

}  // namespace slipway

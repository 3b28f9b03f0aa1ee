#include "core/spec/cloud_fields.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"
#include "core/spec/findings.h"
#include "core/spec/named_file.h"
#include "core/spec/types.h"

namespace slipway::spec {
namespace {

constexpr int kLargestVolume = 65536;

std::string one_line(const std::string& typed) {
  const std::string text(trim(typed));
  if (text.size() > 1024 || std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; }))
    throw Error(ErrorKind::invalid, "it is not a name or an id; write one line of at most 1024 characters");
  return text;
}

// A name or an id of the cloud's, which only the cloud can check.
Binding cloud_name(std::string& value) { return checked_text(value, "text", one_line); }

// These become labels of Nodes.
Binding place_name(std::string& value) {
  return checked_text(value, "name", [](const std::string& typed) {
    std::string name(trim(typed));
    label_value(name).set(std::string(name));
    if (name.empty()) throw Error(ErrorKind::invalid, "it is empty; write a name, or remove it");
    return name;
  });
}

Binding gibibytes(int& value) {
  const auto set = [&value](const std::string& typed) {
    const size_t end = std::min(typed.find_first_not_of("0123456789"), typed.size());
    const int64_t number = parse_integer(typed.substr(0, end)).value_or(0);
    const std::string unit = lower(trim(typed.substr(end)));
    const int64_t scale = is_one_of(unit, {"", "g", "gi", "gb", "gib"}) ? 1
                          : is_one_of(unit, words("t ti tb tib"))       ? 1024
                                                                        : 0;
    if (number < 1 || scale == 0 || number > kLargestVolume / scale)
      throw Error(ErrorKind::invalid, "{} is not a volume's size; write one from 1Gi to 64Ti", in_quotes(typed));
    value = static_cast<int>(number * scale);
  };
  return {.type = "size", .set = set, .get = [&value] {
            return value > 0 ? std::optional(fmt::format("{}Gi", value)) : std::nullopt;
          }};
}

Binding volume(VolumeSpec& spec) {
  Binding section = Section()
                        .add("size", gibibytes(spec.size), "Such as `50Gi`. It may stand for the whole section.")
                        .add("type", cloud_name(spec.type), "The cloud's default when absent.");
  section.shorthand = "size";
  section.is_set = [&spec] { return spec != VolumeSpec{}; };
  return section;
}

Binding optional_boolean(std::optional<bool>& value) {
  return {.shape = Shape::boolean,
          .type = "boolean",
          .set = [&value](const std::string& typed) { boolean(value.emplace()).set(typed); },
          .get = [&value] { return value ? boolean(*value).get() : std::nullopt; }};
}

Binding machine(MachineSpec& spec, bool is_node) {
  Section section;
  section.add("type", cloud_name(spec.type), "The flavor, instance type or size.")
      .add("image", cloud_name(spec.image), "Its [name or id](clouds.md#each-cloud).")
      .add("userData", keyed_by(spec.user_data, choice(spec.user_data, {"cloud-init", "ignition"})),
           "What the image reads. `cloud-init` when absent.")
      .add("bootVolume", volume(spec.boot_volume), "The cloud's choice when absent.");
  if (is_node) {
    section.add("spot", optional_boolean(spec.spot), "For workers: cheaper machines that the cloud may take back.")
        .add("etcdVolume", volume(spec.etcd_volume), "For controllers: a volume for etcd alone.")
        .add("containerVolume", volume(spec.container_volume), "A volume for images and containers.");
  }
  Binding binding = section;
  binding.is_set = [&spec] { return spec != MachineSpec{}; };
  return binding;
}

// A lone address is a range of one.
Binding ipv4_range(Cidr& value) {
  const auto set = [&value](const std::string& typed) {
    const auto alone = IpAddress::parse(trim(typed));
    const auto parsed = alone ? Cidr{*alone, alone->bits()} : Cidr::parse(trim(typed));
    if (!parsed || parsed->family() != Family::ipv4)
      throw Error(ErrorKind::invalid, "{} is not an IPv4 range; write one such as 192.0.2.0/24", in_quotes(typed));
    if (parsed->network() != *parsed)
      throw Error(ErrorKind::invalid, "{} is not the start of its range; write {}, or {}/32", in_quotes(typed),
                  parsed->network().str(), parsed->address.str());
    value = *parsed;
  };
  return {.type = "CIDR", .set = set, .get = [&value] { return value.str(); }};
}

Binding cloud_network(CloudNetworkSpec& spec) {
  Binding cidr = ipv4_range(spec.cidr);
  cidr.is_set = [&spec] { return spec.existing.empty(); };
  return Section()
      .add("cidr", std::move(cidr), "The range of a network to make, from /16 to /20.")
      .add("existing", cloud_name(spec.existing), "In its place: the name or id of one that has a way out already.")
      .add("subnets", keyed_by(spec.subnets, list(spec.subnets, cloud_name)),
           "That network's subnet for the machines; on AWS, one for each zone, in their order.")
      .add("publicSubnets", keyed_by(spec.public_subnets, list(spec.public_subnets, cloud_name)),
           "On AWS: the same for the bastion and the load balancer.");
}

Binding access(CloudAccessSpec& spec) {
  return Section()
      .add("ssh", non_empty(list(spec.ssh, ipv4_range)), "To the bastion, or else the nodes. Slipway runs from one.",
           kRequired)
      .add("api", optional_list(spec.api, ipv4_range), "To the API's load balancer. Those of `ssh` when absent.")
      .add("nodePorts", keyed_by(spec.node_ports, list(spec.node_ports, ipv4_range)), "To the nodes' NodePorts.");
}

Binding authorized_key(std::string& value) {
  return checked_text(value, "public key", [](const std::string& typed) {
    const Strings parts = words(typed);
    const auto names_its_type = [&] {
      try {
        return contains(from_base64(parts[1]), parts[0]);
      } catch (const Error&) {
        return false;
      }
    };
    if (parts.size() < 2 || contains(trim(typed), "\n") || !names_its_type())
      throw Error(ErrorKind::invalid, "it is not an SSH public key; paste the one line of a .pub file");
    return join(parts, " ");
  });
}

// GCE's rules, which are the strictest.
bool is_tag_text(const std::string& text) {
  return text.size() <= 63 && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
}

void check_tag_name(const std::string& name) {
  if (name.empty() || !is_tag_text(name) || std::islower(static_cast<unsigned char>(name[0])) == 0)
    throw Error(ErrorKind::invalid, "{} is not a tag's name; use up to 63 of a-z, 0-9, - and _, from a letter",
                in_quotes(name));
  if (name.starts_with("slipway-")) throw Error(ErrorKind::invalid, "tags that start with slipway- are Slipway's own");
}

Binding tag_value(std::string& value) {
  return checked_text(value, "text", [](const std::string& typed) {
    if (!typed.empty() && is_tag_text(typed)) return typed;
    throw Error(ErrorKind::invalid, "{} is not a tag's value; use up to 63 of a-z, 0-9, - and _", in_quotes(typed));
  });
}

Binding bastion(CloudSpec& spec) {
  Binding section = machine(spec.bastion, false);
  section.fields.push_back({"zone", place_name(spec.bastion_zone), "The first of `zones` when absent."});
  section.is_set = [&spec] { return spec.bastion != MachineSpec{} || !spec.bastion_zone.empty(); };
  return section;
}

Binding cloud_addon(std::string& value) { return choice(value, {"controller", "storage"}); }

Binding program(std::string& value) {
  Binding binding = cloud_name(value);
  binding.locate = [&value](const std::string& folder) {
    if (contains(value, "/")) value = absolute_path(value, folder);
  };
  return binding;
}

void add_own_fields(Section& section, CloudSpec& spec, Cloud kind) {
  const auto account = [&](const char* doc, Presence presence = Presence::optional) {
    section.add(CloudSpec{kind}.account_field().c_str(), cloud_name(spec.account), doc, presence);
  };
  if (kind == Cloud::openstack) {
    account("An entry of clouds.yaml. The `OS_` variables apply when absent.");
    section.add("externalNetwork", cloud_name(spec.external_network), "The name or id of the floating IPs' network.");
  }
  if (kind == Cloud::aws) account("A profile of AWS's own config files.");
  if (kind == Cloud::gce) account("The project's id.", kRequired);
  if (kind == Cloud::azure) account("Its id. The credentials' own when absent.");
  if (kind == Cloud::scaleway) account("Its id. The credentials' own when absent.");
}

}  // namespace

Binding cloud_provider(CloudSpec& spec, Cloud kind) {
  Section section;
  add_own_fields(section, spec, kind);
  return section.add("region", place_name(spec.region), "Required, but on OpenStack.")
      .add("zones", keyed_by(spec.zones, list(spec.zones, place_name)),
           "At most 8. Required, but on OpenStack and Azure. More may be added at the end.")
      .add("topology", enumeration(spec.topology, topologies()), "[What has a public address](clouds.md#the-network).")
      .add("network", cloud_network(spec.network), "The machines' network.")
      .add("access", access(spec.access), "The IPv4 ranges that are let in.", kRequired)
      .add("dns",
           keyed_by(spec.dns.name,
                    Section()
                        .add("zone", dns_name(spec.dns.zone), "A zone that exists in the cloud's DNS.", kRequired)
                        .add("name", dns_name(spec.dns.name), "The record's full name.", kRequired)),
           "A record for the API's load balancer.")
      .add("machine", machine(spec.machine, true), "The default for each field of a group's `machine`.")
      .add("bastion", bastion(spec), "Over `machine`, or else over the first controllers'.")
      .add("authorizedKeys", keyed_by(spec.authorized_keys, list(spec.authorized_keys, authorized_key)),
           "Who else may log in to the machines, as `slipway`, with sudo.")
      .add("tags", map(spec.tags, check_tag_name, tag_value), "For all that is made.")
      .add("addons", list(spec.addons, cloud_addon), "Which of [the cloud's add-ons](clouds.md#add-ons) to run.")
      .add("program", program(spec.program), "`terraform`, or another name or path, in place of Slipway's OpenTofu.");
}

void add_machine_settings(Section& section, NodeGroup& group) {
  section
      .add("zones", keyed_by(group.zones, list(group.zones, place_name)),
           "On a cloud: some of the provider's, to spread its machines over. All of them when absent.")
      .add("machine", machine(group.machine, true), "On a cloud: its machines. A change replaces them in turn.");
}

void add_placement(Section& section, Placement& placement) {
  section.add("providerID", cloud_name(placement.provider_id), "If it is a cloud's machine: its Node's provider id.")
      .add("region", place_name(placement.region), "Its Node's `topology.kubernetes.io/region`.")
      .add("zone", place_name(placement.zone), "Its Node's `topology.kubernetes.io/zone`.");
}

void settle_cloud(Spec& spec, const Origins& origins) {
  if (!spec.in_cloud() || origins.given("spec.rollout.maxSurge")) return;
  spec.rollout.max_surge = 1;
  if (!origins.given("spec.rollout.maxUnavailable")) spec.rollout.max_unavailable = 0;
}

void list_cloud_addons(Spec& spec) {
  if (!spec.in_cloud()) return;
  const CloudSpec& cloud = spec.provider.cloud;
  static const Strings drivers = words("cinder-csi aws-ebs-csi gce-disk-csi azure-disk-csi hetzner-csi scaleway-csi");
  for (const auto& [use, entry] : {std::pair{"controller", cloud.name() + "-cloud-controller"},
                                   std::pair{"storage", drivers.at(static_cast<size_t>(cloud.kind))}}) {
    const auto stands_in = [&, &name = entry](const AddonSpec& addon) {
      return addon.catalog == name || addon.name == name;
    };
    if (is_one_of(use, cloud.addons) && std::ranges::none_of(spec.addons, stands_in))
      spec.addons.push_back({.name = entry, .catalog = entry});
  }
}

}  // namespace slipway::spec

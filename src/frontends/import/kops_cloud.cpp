// Where a cluster of kOps runs: its cloud, zones, network and machines.
#include <algorithm>

#include "base/address.h"
#include "base/error.h"
#include "core/model/spec.h"
#include "frontends/import/kops.h"

namespace slipway::importing {
namespace {

std::vector<Field> subnets_of(const KopsCluster& cluster) {
  return cluster.spec.at("subnets networking.subnets").items();
}

bool is_role(const Field& group, const std::string& role) { return lower(group.at("spec.role").peek()) == role; }

std::set<std::string> subnets_in_use(const KopsCluster& cluster) {
  std::set<std::string> used;
  for (const Field& group : cluster.groups) {
    for (const Field& name : is_role(group, "bastion") ? std::vector<Field>() : group.at("spec.subnets").items())
      used.insert(name.peek());
  }
  return used;
}

void add_once(Strings& list, const std::string& item) {
  if (!item.empty() && !is_one_of(item, list)) list.push_back(item);
}

std::string region_of(const std::string& cloud, const std::string& zone) {
  if (cloud == "gce" || cloud == "scaleway") return zone.substr(0, zone.rfind('-'));
  if (cloud == "hetzner")
    return zone == "ash" ? "us-east" : zone == "hil" ? "us-west" : zone == "sin" ? "ap-southeast" : "eu-central";
  const size_t digit = zone.find_first_of("0123456789");
  return cloud == "aws" && digit != std::string::npos ? zone.substr(0, zone.find_first_not_of("0123456789", digit))
                                                      : "";
}

void place(Draft& draft, const KopsCluster& cluster, const std::string& provider) {
  Strings zones;
  Field origin;
  for (const Field& subnet : subnets_of(cluster)) {
    add_once(zones, subnet["zone"].text());
    draft.copy(provider + "/region", subnet["region"]);
    origin = origin ? origin : subnet["zone"];
  }
  for (const Field& group : cluster.groups) {
    for (const std::string& zone : kops_zones(cluster, group["spec"])) add_once(zones, zone);
  }
  if (zones.empty()) return;
  if (const std::string region = region_of(cluster.cloud, zones.front());
      !region.empty() && draft.get(provider + "/region").is_null())
    draft.put(provider + "/region", region, origin);
  draft.put(provider + "/zones", zones, origin);
}

std::string topology(const KopsCluster& cluster) {
  const Field section = cluster.spec.at("topology networking.topology");
  const std::set<std::string> used = subnets_in_use(cluster);
  const auto is_private = [&](const Field& subnet) {
    return is_one_of(lower(subnet["type"].peek()), {"private", "dualstack"}) &&
           (used.empty() || used.contains(subnet["name"].peek()));
  };
  const bool has_bastion = section["bastion"] || std::ranges::any_of(cluster.groups, [](const Field& group) {
                             return is_role(group, "bastion");
                           });
  const Field balancer = cluster.spec.at("api.loadBalancer.type");
  const bool is_internal = lower(balancer.text()) == "internal";
  const bool is_hidden =
      std::ranges::any_of(subnets_of(cluster), is_private) || lower(section.at("nodes masters").peek()) == "private";
  for (const char* key : {"masters", "nodes"}) section[key].take();
  // The API must not become public.
  if (is_internal && (has_bastion || !is_hidden))
    balancer.changed("with an internal load balancer, nothing has a public address; Slipway needs a route in");
  if (is_internal) return "private";
  if (is_hidden && !has_bastion) balancer.changed("Slipway logs in to private nodes through a bastion");
  return is_hidden || has_bastion ? "bastion" : "public";
}

// Returns whether the cluster has subnets enough in a network that exists.
bool existing_network(Draft& draft, const KopsCluster& cluster, const std::string& provider, const Field& id) {
  Strings inner;
  Strings outer;
  const bool per_zone = cluster.cloud == "aws";
  const bool is_public = dig_text(draft.get(provider), "/topology") == "public";
  const std::set<std::string> used = subnets_in_use(cluster);
  const Json zones = per_zone ? draft.get(provider + "/zones") : Json::array({""});
  for (const Json& zone : zones) {
    std::map<std::string, Field> by_type;
    for (const Field& subnet : subnets_of(cluster)) {
      if (!subnet["id"] || (per_zone && subnet["zone"].peek() != zone.get<std::string>())) continue;
      const std::string type = lower(subnet["type"].peek());
      Field& chosen = by_type[type == "dualstack" ? "private" : type];
      if (!chosen || used.contains(subnet["name"].peek())) chosen = subnet["id"];
    }
    const Field own = by_type.contains("private") && !is_public ? by_type["private"] : by_type["public"];
    const Field utility = by_type.contains("utility") ? by_type["utility"] : by_type["public"];
    if (!own || (per_zone && !utility && dig_text(draft.get(provider), "/topology") == "bastion")) return false;
    inner.push_back(own.text());
    if (per_zone && utility) outer.push_back(utility.text());
  }
  if (inner.empty()) return false;
  draft.copy(provider + "/network/existing", id);
  draft.put(provider + "/network/subnets", inner);
  if (outer.size() == inner.size() && outer != inner) draft.put(provider + "/network/publicSubnets", outer);
  if (outer == inner && dig_text(draft.get(provider), "/topology") == "bastion")
    draft.put(provider + "/network/publicSubnets", outer);
  return true;
}

void network(Draft& draft, const KopsCluster& cluster, const std::string& provider) {
  const Field range = cluster.spec.at("networkCIDR networking.networkCIDR");
  const Field id = cluster.spec.at("networkID networking.networkID");
  if (id && existing_network(draft, cluster, provider, id)) {
    range.leave("the network exists, and has its own range");
  } else {
    if (id)
      draft.ask(
          "a new network is made, since Slipway adds no subnets to one that exists; to use this one, give "
          "network.existing and network.subnets",
          "", id);
    if (range && !Cidr::parse(range.peek())) range.refuse("a range such as 172.20.0.0/16 is expected here");
    draft.copy(provider + "/network/cidr", range);
  }
  for (const Field& subnet : subnets_of(cluster)) {
    for (const char* key : {"name", "type"}) subnet[key].take();
    subnet.leave_rest("Slipway lays out the subnets and their routes");
  }
}

void access(Draft& draft, const Field& list, const std::string& place) {
  for (const Field& item : list.items()) {
    const auto range = Cidr::parse(item.text());
    if (range && range->family() == Family::ipv4) {
      draft.append(place, range->network().str(), item);
    } else {
      item.leave("the firewalls take only IPv4 ranges");
    }
  }
  // Left empty, the API would be open to all who may use SSH.
  if (!place.ends_with("/api") || !list || !draft.get(place).is_null()) return;
  draft.append(place, "192.0.2.0/24");
  draft.ask("the IPv4 ranges that may reach the API; this is only an example", place, list);
}

void public_name(Draft& draft, const Field& spec) {
  const Field name = spec.at("masterPublicName api.publicName");
  if (name.text().ends_with(".k8s.local")) name.leave("nodes find the API without gossip");
  if (name && !name.peek().ends_with(".k8s.local")) {
    draft.append("/api/extraSANs", name.text(), name);
    draft.ask("the old cluster has the DNS record of this name; when it is gone, the provider's `dns` makes a new one",
              "/api/extraSANs", name);
  }
  spec.leave_each("masterInternalName dnsZone topology.dns networking.topology.dns", "nodes find the API without DNS");
  spec.at("api.dns").changed("the API is reached through a load balancer");
  spec.leave_each("api.loadBalancer", "Slipway makes the API's load balancer in its own way");
}

std::string aws_image(const Field& image) {
  static const StringMap owners = {{"amazon", "137112412989"},     {"amazon.com", "137112412989"},
                                   {"debian", "136693071363"},     {"debian11", "136693071363"},
                                   {"flatcar", "075585003325"},    {"redhat", "309956199498"},
                                   {"redhat.com", "309956199498"}, {"rocky", "792107900819"},
                                   {"rockylinux", "792107900819"}, {"ubuntu", "099720109477"}};
  std::string name = image.text();
  const std::string owner = split(name, '/').front();
  if (name.starts_with("ubuntu/images/")) {
    image.changed("its owner is written as an account's number");
    return owners.at(owner) + "/" + name;
  }
  if (!owners.contains(owner) || name == owner) return name;
  image.changed("its owner is written as an account's number");
  return owners.at(owner) + name.substr(owner.size());
}

void image(Draft& draft, const std::string& cloud, const std::string& machine, const Field& from) {
  std::string name = cloud == "aws" ? aws_image(from) : from.text();
  if (name.empty()) return;
  if (cloud == "aws" && (name.starts_with("ssm:") || (!name.starts_with("ami-") && !contains(name, "/"))))
    return from.leave("an image is an AMI's id, or OWNER/NAME");
  // With one slash, Slipway would take it for a family.
  if (const Strings parts = split(name, '/'); cloud == "gce" && parts.size() == 2)
    name = fmt::format("projects/{}/global/images/{}", parts[0], parts[1]);
  draft.put(machine + "/image", name, from);
  if (contains(lower(name), "flatcar")) draft.put(machine + "/userData", "ignition");
  if (contains(name, "cos-cloud"))
    draft.ask("Slipway installs packages, which this image does not allow; choose another", machine + "/image", from);
}

void volume(Draft& draft, const std::string& place, const Field& size, const Field& type, int otherwise) {
  draft.put(place + "/size", fmt::format("{}Gi", size.number().value_or(otherwise)), size);
  draft.copy(place + "/type", type);
}

}  // namespace

std::string kops_cloud_name(const Field& spec) {
  const Field given = spec["cloudProvider"];
  const std::vector<Field> sections = given.is_map() ? given.entries() : std::vector<Field>();
  std::string name = lower(sections.empty() ? given.peek() : sections.front().key());
  if (!is_one_of(name, cloud_names())) {
    given.leave("Slipway has no such cloud");
    return "";
  }
  if (!given.is_map()) given.take();
  return name;
}

Strings kops_zones(const KopsCluster& cluster, const Field& settings) {
  Strings zones;
  for (const Field& zone : settings["zones"].items()) {
    // On Azure, kOps puts the region before the zone's number.
    add_once(zones, cluster.cloud == "azure" ? split(zone.text(), '-').back() : zone.text());
  }
  for (const Field& name : settings["subnets"].items()) {
    const std::vector<Field> all = subnets_of(cluster);
    const auto subnet = std::ranges::find_if(all, [&](const Field& one) { return one["name"].peek() == name.text(); });
    subnet == all.end() ? name.leave("the cluster has no such subnet") : add_once(zones, (*subnet)["zone"].peek());
  }
  return zones;
}

void kops_provider(Draft& draft, const KopsCluster& cluster) {
  const Field& spec = cluster.spec;
  if (cluster.cloud.empty()) return;
  const std::string provider = "/provider/" + cluster.cloud;
  draft.put(provider, Json::object());
  const Field own =
      spec["cloudProvider"].is_map() ? spec["cloudProvider"][cluster.cloud] : spec["cloudConfig"][cluster.cloud];
  if (cluster.cloud == "gce") draft.copy(provider + "/project", own["project"] ? own["project"] : spec["project"]);
  if (cluster.cloud == "azure") draft.copy(provider + "/subscription", own.at("subscriptionID subscriptionId"));
  if (cluster.cloud == "openstack")
    draft.copy(provider + "/externalNetwork", own.at("router.externalNetwork loadbalancer.floatingNetwork"));
  place(draft, cluster, provider);
  draft.put(provider + "/topology", topology(cluster));
  network(draft, cluster, provider);
  access(draft, spec["sshAccess"], provider + "/access/ssh");
  access(draft, spec.at("kubernetesApiAccess api.access"), provider + "/access/api");
  access(draft, spec["nodePortAccess"], provider + "/access/nodePorts");
  for (const Field& tag : spec["cloudLabels"].entries())
    draft.put(provider + "/tags" + step(tag.key()), tag.text(), tag);
  public_name(draft, spec);
  if (const Field key = spec["sshKeyName"]; !key.text().empty())
    draft.ask("give the public key itself, in the provider's authorizedKeys", "", key);
  for (const std::string& path : words(
           "additionalPolicies externalPolicies iam.serviceAccountExternalPermissions serviceAccountIssuerDiscovery")) {
    if (spec.at(path))
      draft.ask("it is left out, so workloads lack these rights in the cloud until you grant them", "", spec.at(path));
  }
  spec.leave_each("iam", "machines have only the rights that the cloud's add-ons need");
  own.leave_rest("the cloud's add-ons are set by their own values");
  spec.leave_each("cloudConfig cloudControllerManager", "the cloud's add-ons are set by their own values");
}

void kops_machine(Draft& draft, const KopsCluster& cluster, const std::string& group, const Field& settings) {
  const bool is_bastion = group.ends_with("/bastion");
  const bool is_controller = dig_text(draft.get(group), "/role") == "controller";
  const std::string machine = is_bastion ? group : group + "/machine";
  const std::vector<Field> mixed = settings.at("mixedInstancesPolicy.instances").items();
  const Field type = settings["machineType"] || mixed.empty() ? settings["machineType"] : mixed.front();
  if (!type.text().empty()) draft.put(machine + "/type", trim(split(type.text(), ',').front()), type);
  if (contains(type.peek(), ",")) type.changed("a group has one type of machine");
  image(draft, cluster.cloud, machine, settings["image"]);
  const Field size = settings.at("rootVolumeSize rootVolume.size");
  if (cluster.cloud == "hetzner") {
    size.leave("the machine's type fixes its boot volume");
  } else if (size || !is_bastion) {
    volume(draft, machine + "/bootVolume", size, settings.at("rootVolumeType rootVolume.type"),
           is_controller ? 64 : 128);
  }
  if (is_bastion) return;
  const Field share = settings.at("mixedInstancesPolicy.onDemandAboveBase");
  const bool is_all_spot = share && share.peek() == "0" &&
                           parse_integer(settings.at("mixedInstancesPolicy.onDemandBase").peek()).value_or(0) == 0;
  const Field model = settings["gcpProvisioningModel"];
  if (const Field spot = settings["maxPrice"]     ? settings["maxPrice"]
                         : is_all_spot            ? share
                         : model.text() == "SPOT" ? model
                                                  : Field()) {
    is_controller ? spot.leave("controllers are never spot machines") : void(draft.put(machine + "/spot", true, spot));
    if (!is_controller && settings["maxPrice"]) spot.changed("spot machines have no price limit");
  }
  settings.leave_each("mixedInstancesPolicy", "a group has one type of machine, which is spot or not");
}

}  // namespace slipway::importing

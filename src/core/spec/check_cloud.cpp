// The rules for clouds and their machines.
#include <algorithm>
#include <set>

#include "core/model/cloud.h"
#include "core/spec/binding.h"
#include "core/spec/checks.h"

namespace slipway::spec {
namespace {

constexpr size_t kMostZones = 8;

class CloudReview {
 public:
  explicit CloudReview(const Review& review)
      : review_(review), spec_(review.spec), cloud_(spec_.provider.cloud), path_("spec.provider." + cloud_.name()) {}

  void check() const {
    check_place();
    check_network();
    check_pods();
    check_api();
    const CloudDnsSpec& dns = cloud_.dns;
    if (!dns.name.empty() && dns.name != dns.zone && !dns.name.ends_with("." + dns.zone))
      refuse(path_ + ".dns.name", fmt::format("is not in the zone; write the full name, such as api.{}", dns.zone));
    if (!spec_.api.virtual_ip.addresses.empty())
      refuse("spec.api.virtualIP", "is for hosts, and a cloud has a load balancer; remove it");
    for (size_t i = 0; i < spec_.node_groups.size(); ++i)
      check_group(spec_.node_groups[i], item_path("spec.nodeGroups", i));
  }

 private:
  bool is(Cloud kind) const { return cloud_.kind == kind; }

  void refuse(const std::string& path, std::string_view problem) const {
    if (review_.sound(path)) review_.findings.add(review_.at(path), "{} {}", path, problem);
  }

  void check_place() const {
    if (cloud_.region.empty() && !is(Cloud::openstack)) refuse(path_ + ".region", "is required; add it");
    if (cloud_.zones.empty() && !is(Cloud::openstack) && !is(Cloud::azure))
      refuse(path_ + ".zones", "is required; list one, or three to survive the loss of one");
    if (cloud_.zones.size() > kMostZones) refuse(path_ + ".zones", fmt::format("takes at most {}", kMostZones));
    check_distinct(cloud_.zones, path_ + ".zones");
    if (!cloud_.bastion_zone.empty() && !is_one_of(cloud_.bastion_zone, cloud_.zones) &&
        review_.sound(path_ + ".zones"))
      refuse(path_ + ".bastion.zone", "is not one of the provider's zones; choose one");
    if (is(Cloud::openstack) && cloud_.external_network.empty() && cloud_.topology != Topology::closed)
      refuse(path_ + ".externalNetwork",
             "is required unless the topology is private; `openstack network list --external` names it");
  }

  void check_distinct(const Strings& zones, const std::string& path) const {
    if (std::set(zones.begin(), zones.end()).size() != zones.size()) refuse(path, "names a zone twice; remove one");
  }

  void check_network() const {
    const CloudNetworkSpec& network = cloud_.network;
    const std::string path = path_ + ".network";
    if (!review_.sound(path) || !review_.sound(path_ + ".zones")) return;
    if (network.existing.empty()) {
      if (network.cidr.prefix < 16 || network.cidr.prefix > 20) refuse(path + ".cidr", "must be from /16 to /20");
      if (!network.subnets.empty() || !network.public_subnets.empty())
        refuse(path, "lists subnets, which are those of a network that exists; add existing, or remove them");
      return;
    }
    if (review_.origins.given(path + ".cidr")) refuse(path, "has both cidr and existing; keep one");
    const size_t needed = is(Cloud::aws) ? cloud_.zones.size() : 1;
    const std::string how = is(Cloud::aws) ? "needs one subnet for each zone, in their order" : "needs one subnet";
    if (network.subnets.size() != needed) refuse(path + ".subnets", how);
    if (is(Cloud::aws) && cloud_.topology == Topology::bastion && network.public_subnets.empty())
      refuse(path + ".publicSubnets",
             "is required for the bastion; list one for each zone, or choose another topology");
    if (!network.public_subnets.empty() && (!is(Cloud::aws) || network.public_subnets.size() != needed))
      refuse(path + ".publicSubnets", is(Cloud::aws) ? how : "is for AWS alone; remove it");
  }

  void check_pods() const {
    const NetworkSpec& network = spec_.network;
    if (of_family(network.pod_cidrs, Family::ipv6))
      refuse("spec.network.podCIDRs", "has an IPv6 range, and a cloud's machines have only IPv4; remove it");
    if (network.plugin == NetworkPlugin::amazon_vpc && !is(Cloud::aws))
      refuse("spec.network.plugin", "amazon-vpc needs the provider aws");
    if (!network.carries_pods() || network.encapsulation == Encapsulation::vxlan) return;
    const std::string path = "spec.network.encapsulation";
    if (!is(Cloud::aws) && !is(Cloud::openstack)) {
      refuse(path, fmt::format("must be vxlan on {}", cloud_.name()));
    } else if (is(Cloud::aws) && network.encapsulation == Encapsulation::none && cloud_.zones.size() > 1) {
      refuse(path, "none cannot cross between zones' subnets; choose vxlan, or calico with ipipCrossSubnet");
    }
  }

  void check_api() const {
    const std::vector<Cidr> ranges = cloud_.access.api.value_or(cloud_.access.ssh);
    if (ranges.empty()) {
      refuse(path_ + ".access.api", "would let nobody reach the API; list a range");
    } else if (is(Cloud::hetzner) && cloud_.topology != Topology::closed && review_.sound(path_ + ".access") &&
               std::ranges::count(ranges, 0, &Cidr::prefix) == 0) {
      refuse(path_ + ".access.api",
             "must be [0.0.0.0/0], since Hetzner's load balancers filter nothing; or make the topology private");
    }
  }

  // Where the field was given: in the group, or as the provider's default.
  std::string origin_of(const std::string& group, const std::string& field) const {
    return (review_.origins.given(group + ".machine." + field) ? group : path_) + ".machine." + field;
  }

  void check_group(const NodeGroup& group, const std::string& path) const {
    check_distinct(group.zones, path + ".zones");
    for (const std::string& zone : review_.sound(path_ + ".zones") ? group.zones : Strings{}) {
      if (!is_one_of(zone, cloud_.zones))
        refuse(path + ".zones", fmt::format("has {}, which {}.zones lacks; add it there", zone, path_));
    }
    if (!review_.sound(path + ".machine") || !review_.sound(path_ + ".machine")) return;
    const MachineSpec shape = machine_of(spec_, group);
    for (const auto& [field, value] : {std::pair{"type", shape.type}, std::pair{"image", shape.image}}) {
      if (value.empty())
        refuse(path + ".machine." + field, fmt::format("is required; give it here, or in {}.machine", path_));
    }
    if (is(Cloud::aws) && !shape.image.empty() && !shape.image.starts_with("ami-") && !contains(shape.image, "/"))
      refuse(origin_of(path, "image"), "is a name, which anyone may give an image; write OWNER/NAME, or its ami- id");
    if (shape.spot == true && group.role == Role::controller) {
      refuse(origin_of(path, "spot"), "would let the cloud take etcd's members away; set it for workers alone");
    } else if (shape.spot == true && !is(Cloud::aws) && !is(Cloud::gce) && !is(Cloud::azure)) {
      refuse(origin_of(path, "spot"), fmt::format("does not exist on {}; remove it", cloud_.name()));
    }
    if (group.role == Role::worker && group.machine.etcd_volume != VolumeSpec{})
      refuse(path + ".machine.etcdVolume", "is for controllers; remove it");
    for (const auto& [field, volume] :
         {std::pair{"etcdVolume", shape.etcd_volume}, std::pair{"containerVolume", shape.container_volume}}) {
      if (volume.size == 0 && !volume.type.empty()) refuse(origin_of(path, field), "has no size; add one");
      if (is(Cloud::hetzner) && volume.size > 0 && volume.size < 10)
        refuse(origin_of(path, field), "must be at least 10Gi on hetzner");
    }
  }

  const Review& review_;
  const Spec& spec_;
  const CloudSpec& cloud_;
  const std::string path_;
};

}  // namespace

void check_cloud(const Review& review) {
  if (review.spec.in_cloud()) return CloudReview(review).check();
  for (size_t i = 0; i < review.spec.node_groups.size() && review.sound("spec.provider"); ++i) {
    for (const char* field : {".zones", ".machine"}) {
      const std::string path = item_path("spec.nodeGroups", i) + field;
      if (review.origins.given(path))
        review.findings.add(review.at(path), "{} is for a cloud, and not for the {} provider; remove it", path,
                            provider_name(review.spec.provider));
    }
  }
}

}  // namespace slipway::spec

#include "core/model/cloud.h"

#include "core/spec/dump.h"
#include "spec/specs.h"

namespace slipway::spec {
namespace {

const std::string kAws = with(
    "provider: {aws: {region: r, zones: [a, b, c], access: {ssh: [192.0.2.7]}, machine: {type: t, image: ami-1}}}");

std::string finding(const std::string& overlay) { return only_finding({kAws, "spec: " + overlay}); }
std::string of_provider(const std::string& fields) { return finding("{provider: {aws: {" + fields + "}}}"); }
std::string of_group(const std::string& fields) { return finding("{nodeGroups: [{" + fields + "}]}"); }

TEST(Cloud, has_its_own_defaults_and_add_ons_and_survives_the_store) {
  const Spec spec = load_text(kAws);
  EXPECT_EQ(spec.rollout, (RolloutSpec{.max_unavailable = 0, .max_surge = 1}));
  EXPECT_EQ(spec.network.encapsulation, Encapsulation::vxlan);
  EXPECT_THAT(spec.addons, testing::ElementsAre(testing::Field(&AddonSpec::catalog, "aws-cloud-controller"),
                                                testing::Field(&AddonSpec::catalog, "aws-ebs-csi")));
  EXPECT_EQ(thaw(freeze(spec)), spec);
  EXPECT_EQ(load_texts({kAws, "spec: {rollout: {maxSurge: 0}}"}).rollout.max_unavailable, 1);
  EXPECT_TRUE(load_texts({kAws, "spec: {provider: {aws: {addons: []}}}"}).addons.empty());
}

TEST(Cloud, a_size_is_read_as_people_write_it) {
  for (const char* size : {"1024", "1024Gi", "1024 GB", "1Ti", "{size: 1024g}"}) {
    const Spec spec = load_texts({kAws, std::string("spec: {provider: {aws: {machine: {bootVolume: ") + size + "}}}}"});
    EXPECT_EQ(spec.provider.cloud.machine.boot_volume.size, 1024) << size;
  }
  for (const char* size : {"0", "-5", "1.5Ti", "500Mi", "65Ti", "99999999999999999999"})
    EXPECT_THAT(of_provider(std::string("machine: {bootVolume: ") + size + "}"), HasSubstr("is not a volume's size"));
}

TEST(Cloud, each_mistake_gets_one_finding) {
  EXPECT_THAT(of_provider("region: null"), HasSubstr("region is required"));
  EXPECT_THAT(of_provider("zones: [a, a]"), HasSubstr("names a zone twice"));
  EXPECT_THAT(of_provider("access: {ssh: [192.0.2.7/24]}"), HasSubstr("write 192.0.2.0/24, or 192.0.2.7/32"));
  EXPECT_THAT(of_provider("network: {cidr: 10.244.0.0/16}"), HasSubstr("overlaps"));
  EXPECT_THAT(of_provider("network: {existing: vpc-1, subnets: [one], publicSubnets: [a, b, c]}"),
              HasSubstr("one subnet for each zone"));
  EXPECT_THAT(of_provider("dns: {zone: example.com, name: api}"), HasSubstr("api.example.com"));
  EXPECT_THAT(of_provider("authorizedKeys: [~/.ssh/id_ed25519.pub]"), HasSubstr("not an SSH public key"));
  EXPECT_THAT(of_provider("machine: {image: null}"), HasSubstr("machine.image is required"));
  EXPECT_THAT(of_provider("machine: {image: debian-12}"), HasSubstr("OWNER/NAME"));
  EXPECT_THAT(of_provider("machine: {spot: true}"), HasSubstr("for workers alone"));
  EXPECT_THAT(of_group("name: more, zones: [d]"), HasSubstr("has d, which spec.provider.aws.zones lacks"));
  EXPECT_THAT(of_group("name: more, machine: {etcdVolume: 5}"), HasSubstr("is for controllers"));
  EXPECT_THAT(finding("{network: {encapsulation: none}}"), HasSubstr("cannot cross between zones"));
  EXPECT_THAT(finding("{provider: {local: {}}}"), HasSubstr("has both local and aws"));
  expect_finding(with_group("name: more, zones: [a]"), {"is for a cloud"});
}

TEST(Cloud, machines_are_spread_evenly_and_a_replacement_returns_to_its_zone) {
  const Spec spec = load_texts({kAws, "spec: {nodeGroups: [{name: more, count: 5}]}"});
  CloudRecord record;
  const auto make = [&](int number) {
    const std::string name = "more-" + std::to_string(number);
    record.machines.erase(name);
    return (record.machines[name] = {order_for(spec, record, name)}).order.zone;
  };
  std::string zones;
  // Five, a spare, and each of the five again.
  for (const int number : {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5}) zones += make(number);
  EXPECT_EQ(zones, "abcabcabcab");

  const Spec fewer = load_texts({kAws, "spec: {nodeGroups: [{name: more, zones: [a, b], machine: {type: u}}]}"});
  EXPECT_EQ(why_outdated(fewer, record.machines["more-3"].order), "machine.type: t -> u, zone: c -> a or b");
  EXPECT_EQ(why_outdated(spec, record.machines["more-3"].order), "");
}

TEST(Cloud, a_prefix_suits_every_cloud) {
  EXPECT_EQ(cloud_prefix("prod", "0123456789ab"), "prod-012345");
  EXPECT_EQ(cloud_prefix("1-very-long-na-me-indeed", "0123456789ab"), "k1-very-long-na-012345");
}

}  // namespace
}  // namespace slipway::spec

#include <regex>

#include "adapters/addons/catalog.h"
#include "adapters/addons/objects.h"
#include "adapters/addons/wiring.h"
#include "base/encoding.h"
#include "base/json.h"
#include "core/data/embedded.h"
#include "core/model/addons.h"
#include "core/spec/load.h"
#include "core/spec/starter.h"
#include "support/errors.h"

namespace slipway::addons {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Strings kClouds = words("openstack aws gce azure hetzner scaleway");

Spec starter_of(const std::string& cloud, const std::string& more = "") {
  return spec::load({{"starter.yaml", "/", spec::starter(cloud) + more}}, {});
}

std::vector<AddonSpec> expanded(const Spec& spec) {
  Strings warnings;
  return expand_addons(spec, warnings);
}

Json values_of(const Spec& spec, const std::string& entry) {
  for (const AddonSpec& addon : expanded(spec)) {
    if (addon.catalog == entry) return parse_json(addon.values.json);
  }
  ADD_FAILURE() << "the spec has no " << entry;
  return {};
}

std::set<std::string> captures(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::set<std::string> facts_of(const std::string& cloud) {
  const std::string module(embedded("clouds/" + cloud + "/main.tf"));
  const size_t start = module.find("\n  facts = {");
  EXPECT_NE(start, std::string::npos) << cloud;
  return captures(module.substr(start, module.find("\n  }", start) - start), R"(\n    (\w+) +=)");
}

TEST(CloudWiring, uses_only_the_facts_that_the_clouds_module_gives) {
  for (const std::string& cloud : kClouds) {
    std::set<std::string> facts = facts_of(cloud);
    facts.insert("prefix");
    const std::vector<AddonSpec> addons = expanded(starter_of(cloud));
    ASSERT_EQ(addons.size(), 2U) << cloud;
    EXPECT_EQ(addons.front().catalog, cloud + "-cloud-controller");
    EXPECT_THAT(addons.front().values.json, HasSubstr("cloud.prefix"));
    for (const AddonSpec& addon : addons) {
      EXPECT_THAT(captures(addon.values.json, R"("\$cluster":"cloud\.([^"]*))"), testing::IsSubsetOf(facts))
          << addon.name;
      // Two clusters may have one name.
      EXPECT_FALSE(contains(addon.values.json, R"("$cluster":"name")")) << addon.name;
    }
  }
}

TEST(CloudWiring, tells_openstacks_controller_the_internal_networks_name) {
  const Json values = values_of(starter_of("openstack"), "openstack-cloud-controller");
  EXPECT_EQ(dig_text(values, "/cloudConfig/networking/internal-network-name/$cluster"), "cloud.networkName");
}

TEST(CloudWiring, takes_stored_secrets_only_where_machines_have_no_identity) {
  std::map<std::string, Strings> wanted = {{"openstack", {"openstack-credential-id", "openstack-credential-secret"}},
                                           {"hetzner", {"hetzner-token"}},
                                           {"scaleway", {"scaleway-access-key", "scaleway-secret-key"}}};
  for (const std::string& cloud : kClouds) {
    for (const AddonSpec& addon : expanded(starter_of(cloud)))
      EXPECT_EQ(secrets_in(addon.values), wanted[cloud]) << addon.name;
  }
}

TEST(CloudWiring, leaves_an_entry_as_it_is_on_another_provider) {
  const Spec spec = starter_of("aws", "  addons: [{name: a, catalog: hetzner-csi}]\n");
  EXPECT_EQ(values_of(spec, "hetzner-csi"), parse_json(R"({"node": {"hostNetwork": true}})"));
  std::vector<Json> objects =
      parse_objects("{apiVersion: apps/v1, kind: A, metadata: {name: a}, spec: {template: {}}}");
  const std::vector<Json> before = objects;
  wire(Json(), {{"replicas", 1}}, "kube-system", objects);
  EXPECT_EQ(objects, before);
}

TEST(CloudWiring, adds_a_conditions_objects_to_a_chart_with_the_operators_values_in_them) {
  const Spec spec =
      starter_of("hetzner", "  addons: [{name: a, catalog: hetzner-cloud-controller, values: {token: mine}}]\n");
  const Json values = values_of(spec, "hetzner-cloud-controller");
  EXPECT_THAT(secrets_in({compact(values)}), IsEmpty());
  std::vector<Json> objects;
  wire(Json(), values, "kube-system", objects);
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_EQ(from_base64(dig_text(objects.front(), "/data/token")), "mine");
}

TEST(CloudWiring, gces_disks_need_a_key_only_off_gce) {
  const auto kinds = [](const Spec& spec) {
    Strings found;
    const Json values = values_of(spec, "gce-disk-csi");
    for (const Json& wiring : dig(values, "/global/slipway")) {
      for (const Json& object : dig(wiring, "/objects")) found.push_back(dig_text(object, "/kind"));
    }
    return found;
  };
  const std::string keyed = "  addons: [{name: a, catalog: gce-disk-csi, values: {serviceAccountKey: k}}]\n";
  EXPECT_THAT(kinds(starter_of("gce")), ElementsAre("StorageClass"));
  EXPECT_THAT(kinds(starter_of("gce", keyed)), ElementsAre("Secret", "StorageClass"));
  EXPECT_THAT(kinds(starter_of("aws", keyed)), ElementsAre("Secret"));
  EXPECT_THAT([&] { kinds(starter_of("aws", "  addons: [{name: a, catalog: gce-disk-csi}]\n")); },
              Fails(ErrorKind::invalid, "it needs values.serviceAccountKey"));
}

}  // namespace
}  // namespace slipway::addons

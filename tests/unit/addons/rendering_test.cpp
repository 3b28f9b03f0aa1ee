#include "adapters/addons/catalog.h"
#include "adapters/addons/objects.h"
#include "adapters/addons/ranges.h"
#include "adapters/addons/secrecy.h"
#include "adapters/addons/wiring.h"
#include "base/encoding.h"
#include "base/json.h"
#include "support/errors.h"

namespace slipway::addons {
namespace {

TEST(Ranges, read_as_kops_reads_them) {
  const Version release{1, 33, 4};
  for (const char* range :
       {"", ">=1.33.0", ">= 1.6.0-alpha.1 <1.34.0", "<1.20.0 || 1.33.x", "1.x", "!=1.33.3", "<=1.33.x"})
    EXPECT_TRUE(is_in_range(release, range)) << range;
  for (const char* range : {"<1.33.4", ">1.33.x", "1.33.3", "!1.33.4", ">=1.0.0 <1.33.4-rc.1", "<1.2.0 || >2.0.0"})
    EXPECT_FALSE(is_in_range(release, range)) << range;
  for (const char* range : {">=", "~1.33.0", "=>1.2.3", "1.2.3 ||"})
    EXPECT_THAT([&] { is_in_range(release, range); }, Fails(ErrorKind::invalid, "\"")) << range;
}

TEST(Ranges, releases_are_in_semver_order) {
  const Strings rising = {"1.9.0", "1.10.0-2", "1.10.0-10", "1.10.0-kops.2", "1.10.0-kops.10", "v1.10.0+build", "2"};
  for (size_t i = 1; i < rising.size(); ++i)
    EXPECT_TRUE(is_lt(compare_releases(rising[i - 1], rising[i]))) << rising[i];
}

TEST(Objects, scalars_are_as_kubectl_reads_them_and_string_data_is_encoded) {
  const Json object = parse_objects(
                          "{apiVersion: v1, kind: Secret, metadata: {name: a, labels: }, immutable: yes, mode: 0644, "
                          "stringData: {a: b}}")
                          .at(0);
  EXPECT_EQ(
      compact(object),
      R"({"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"immutable":true,"mode":420,"data":{"a":"Yg=="}})");
  EXPECT_THAT([] { parse_objects("{apiVersion: v1, kind: Pod, metadata: {name: ../a}}"); },
              Fails(ErrorKind::invalid, "name is not valid"));
}

TEST(Secrecy, knows_a_value_in_each_form_that_a_chart_gives_it) {
  Secrecy secrecy;
  secrecy.add({"pa\"ss word"});
  EXPECT_EQ(secrecy.scrub("a pa\"ss word pa\\\"ss word " + to_base64("pa\"ss word")), "a (hidden) (hidden) (hidden)");
}

Spec with_entries(const Strings& entries) {
  Spec spec{.kubernetes = {.version = {1, 34, 3}},
            .node_groups = {{.name = "control", .role = Role::controller, .count = 1}}};
  for (const std::string& entry : entries) spec.addons.push_back({.name = "my-" + entry, .catalog = entry});
  return spec;
}

TEST(Catalog, all_entries_go_together_on_each_tested_release) {
  Strings names;
  for (const CatalogEntry& entry : catalog()) {
    names.push_back(entry.name);
    EXPECT_TRUE(is_one_of(entry.proof, {"run", "dry run", "unverified"})) << entry.name;
    EXPECT_FALSE(entry.summary.empty() || entry.version.empty()) << entry.name;
  }
  Spec spec = with_entries(names);
  for (AddonSpec& addon : spec.addons) {
    const Json entry = entry_named(addon.catalog);
    Json required = Json::object();
    for (const auto& [name, value] : dig(entry, "/values").items()) {
      if (value.is_null()) required[name] = "example";
    }
    addon.values.json = compact(required);
  }
  for (const int minor : {32, 33, 34}) {
    spec.kubernetes.version = {1, minor, 0};
    Strings warnings;
    EXPECT_EQ(expand_addons(spec, warnings).size(), names.size());
    EXPECT_THAT(warnings, testing::Contains(testing::HasSubstr("retired ingress-nginx; its successor is traefik")));
  }
}

TEST(Catalog, entries_know_of_each_other_and_the_operators_values_come_last) {
  Strings warnings;
  const auto monitored = [&](const Spec& spec) {
    return dig(parse_json(expand_addons(spec, warnings).back().values.json),
               "/metrics/prometheus/serviceMonitor/enabled");
  };
  EXPECT_TRUE(monitored(with_entries({"traefik"})).is_null());
  Spec spec = with_entries({"traefik", "kube-prometheus-stack"});
  EXPECT_EQ(monitored(spec), true);
  spec.addons.front().values.json = R"({"metrics":{"prometheus":{"serviceMonitor":{"enabled":false}}}})";
  EXPECT_EQ(monitored(spec), false);
  EXPECT_THAT([&] { expand_addons(with_entries({"istiod"}), warnings); },
              Fails(ErrorKind::invalid, "istiod needs istio-base"));
}

TEST(Catalog, an_entry_with_no_chart_takes_just_its_own_values) {
  Strings warnings;
  Spec spec = with_entries({"octavia-ingress"});
  const auto expand = [&](const char* values) {
    spec.addons.front().values.json = values;
    return parse_json(expand_addons(spec, warnings).front().values.json);
  };
  EXPECT_THAT([&] { expand(R"({"octavia": {}})"); }, Fails(ErrorKind::invalid, "it needs values.openstack"));
  EXPECT_THAT([&] { expand(R"({"openstack": {}, "octavia": {}, "x": 1})"); }, Fails(ErrorKind::invalid, "no value"));

  std::vector<Json> objects;
  wire(entry_named("octavia-ingress"), expand(R"({"openstack": {"password": "a\"b"}, "octavia": {}})"), "lb", objects);
  EXPECT_EQ(dig(parse_json(from_base64(dig_text(objects.at(1), "/data/config.yaml"))), "/openstack/password"), "a\"b");
  EXPECT_EQ(dig(objects.at(3), "/subjects").at(0).at("namespace"), "lb");
  EXPECT_THAT([&] { wire(entry_named("gce-cloud-controller"), Json::object(), "", objects); },
              Fails(ErrorKind::invalid, "no DaemonSet cloud-controller-manager to patch"));
}

TEST(Catalog, the_network_follows_the_spec_and_comes_before_all_that_it_does_not_wait_for) {
  Spec spec = with_entries({"multus", "cilium", "metallb"});
  spec.network = {
      .plugin = NetworkPlugin::cilium, .encapsulation = Encapsulation::vxlan, .service_proxy = ServiceProxy::none};
  spec.addons[1].after = {"my-metallb"};
  Strings warnings;
  const std::vector<AddonSpec> addons = expand_addons(spec, warnings);
  EXPECT_EQ(addons.at(0).name + " " + addons.at(1).name, "my-metallb my-cilium");
  const Json values = parse_json(addons.at(1).values.json);
  EXPECT_EQ(dig(values, "/tunnelPort"), 8472);
  EXPECT_EQ(dig(values, "/kubeProxyReplacement"), true);
  EXPECT_EQ(dig(values, "/cni/exclusive"), false);
  EXPECT_TRUE(dig(values, "/ipv6").is_null());
}

}  // namespace
}  // namespace slipway::addons

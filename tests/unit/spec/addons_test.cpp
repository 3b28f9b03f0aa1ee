#include "core/spec/dump.h"
#include "specs.h"

namespace slipway::spec {
namespace {

std::string with_addon(const std::string& fields) { return with("addons: [{name: a, " + fields + "}]"); }

TEST(Addons, have_exactly_one_source) {
  expect_finding(with_addon("retain: true"), {"needs manifests, chart, channel or catalog"});
  expect_finding(with_addon("channel: c, catalog: traefik"), {"has both channel and catalog"});
  expect_finding(with_addon("catalog: trafik"), {"did you mean traefik?"});
  expect_finding(with_addon("channel: c, values: {a: 1}"), {"values needs chart or catalog"});
  expect_finding(with_addon("manifests: [{url: 'https://a.test/a'}]"), {"needs sha256"});
}

TEST(Addons, a_chart_is_one_release_and_no_option_of_helm) {
  const std::string chart = "chart: {repository: 'https://a.test', ";
  expect_finding(with_addon(chart + "name: a, version: ^1.2}"), {"is not one release"});
  expect_finding(with_addon(chart + "name: --debug, version: 1.2.3}"), {"is not a chart's name"});
  expect_finding(with_addon(chart + "name: a}"), {"needs version"});
}

TEST(Addons, wait_only_for_others_that_can_begin) {
  expect_finding(with("addons: [{name: base, channel: c}, {name: a, channel: c, after: [bsae]}]"),
                 {"there is no add-on"});
  expect_finding(with("addons: [{name: b, channel: c, after: [a]}, {name: a, channel: c, after: [b]}]"), {"a circle"});
}

TEST(Addons, an_overlay_merges_values_by_the_name_of_the_add_on) {
  const Spec spec = load_texts(
      {with_addon("catalog: traefik, values: {a: 1, b: {$file: x}}"), "spec: {addons: [{name: a, values: {a: 2}}]}"});
  EXPECT_EQ(spec.addons.at(0).values.json, R"({"a":2,"b":{"$file":"/a/x"}})");
}

TEST(Addons, a_plugin_brings_its_entry_unless_that_is_listed) {
  const std::string cilium = "network: {plugin: cilium}\n  ";
  EXPECT_EQ(load_text(with(cilium + "addons: [{name: a, channel: c, after: [cilium]}]")).addons.at(0).catalog,
            "cilium");
  EXPECT_EQ(load_text(with(cilium + "addons: [{name: cni, catalog: cilium}]")).addons.size(), 1);
  expect_finding(with(cilium + "addons: [{name: a, catalog: calico}]"), {"a second pod network"});
  expect_finding(with("network: {serviceProxy: none}"), {"does not replace kube-proxy"});
  expect_finding(with("network: {plugin: flannel, encapsulation: ipip}"), {"has no IPIP"});
}

TEST(Addons, monitoring_exposes_metrics_unless_it_is_told_not_to) {
  const std::string monitored = with_addon("catalog: kube-prometheus-stack");
  EXPECT_TRUE(load_text(monitored).expose_metrics);
  EXPECT_FALSE(load_texts({monitored, "spec: {exposeMetrics: false}"}).expose_metrics);
}

TEST(Addons, a_cluster_that_was_built_elsewhere_takes_nothing_about_nodes) {
  const std::string existing =
      "apiVersion: slipway/v1\nkind: Cluster\nmetadata: {name: a}\nspec:\n  kubernetes: {version: 1.34.3}\n"
      "  provider: {existing: {}}\n";
  const Spec spec = load_text(existing);
  EXPECT_TRUE(spec.is_existing());
  EXPECT_EQ(thaw(freeze(spec)), spec);
  expect_finding(existing + "  dns: {upstreams: []}", {"spec.dns.upstreams has no effect"});
  expect_finding(existing + "  hooks: [{name: a, at: afterNode, run: [a]}]", {"changes no node"});
}

}  // namespace
}  // namespace slipway::spec

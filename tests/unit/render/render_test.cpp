#include "base/json.h"
#include "base/yaml.h"
#include "core/render/blend.h"
#include "core/render/corefile.h"
#include "core/render/manifests.h"
#include "core/render/node.h"
#include "support/clusters.h"
#include "support/errors.h"
#include "support/golden.h"

namespace slipway::render {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

NodeConfig config_of(const Spec& spec, const std::string& node) {
  const Cluster cluster = cluster_from(spec);
  return node_config(spec, cluster, *cluster.find_node(node));
}

Strings argv_of(const NodeConfig& config, const std::string& name) {
  return std::ranges::find(config.components, name, &Component::name)->argv;
}

Json file_of(const NodeConfig& config, const std::string& name) {
  return parse_yaml(std::ranges::find(config.files, "/etc/slipway/" + name, &NodeFile::path)->content).at(0);
}

TEST(Render, a_controller_is_as_the_golden_file_says) {
  const NodeConfig config = config_of(spec_with(), "control-1");
  std::string text;
  for (const Component& component : config.components) text += "== " + join(component.argv, "\n") + "\n";
  for (const NodeFile& file : config.files) text += "== " + file.path + "\n" + file.content;
  expect_golden("controller.txt", text);
}

TEST(Render, no_config_holds_the_flags_that_found_an_etcd_cluster) {
  EXPECT_THAT(argv_of(config_of(spec_with(), "control-1"), "etcd"), Not(Contains(HasSubstr("initial-cluster"))));
}

TEST(Render, a_workers_config_does_not_grow_with_the_cluster) {
  NodeConfig large = config_of(spec_with("{nodeGroups: [{name: workers, count: 200}]}"), "workers-1");
  const NodeConfig small = config_of(spec_with(), "workers-1");
  large.proxy.frontends[0].check.interval = small.proxy.frontends[0].check.interval;
  EXPECT_TRUE(large == small);
}

TEST(Render, an_apiserver_gets_a_bounded_rate_of_checks_at_any_size) {
  EXPECT_EQ(check_interval(1), 400ms);
  EXPECT_EQ(check_interval(32), 400ms);
  for (size_t nodes = 1; nodes <= 5000; ++nodes) ASSERT_LE(nodes * 1000 / check_interval(nodes).count(), 80U) << nodes;
}

TEST(Render, a_groups_kubelet_settings_go_over_the_clusters) {
  const NodeConfig config = config_of(
      spec_with("{kubelet: {extraArgs: {v: 1, a: b}, config: {maxPods: 9, evictionHard: {memory.available: 1Gi}}}, "
                "nodeGroups: [{name: workers, kubelet: {extraArgs: {v: 2}, config: {maxPods: 5}}}]}"),
      "workers-1");
  EXPECT_THAT(argv_of(config, "kubelet"), testing::AllOf(Contains("--v=2"), Contains("--a=b"), Not(Contains("--v=1"))));
  const Json file = file_of(config, "kubelet.yaml");
  EXPECT_EQ(file["maxPods"], 5);
  EXPECT_EQ(file["evictionHard"]["memory.available"], "1Gi");
  EXPECT_EQ(file["evictionHard"]["nodefs.available"], "0%");
}

TEST(Render, controllers_are_tainted_only_when_there_are_workers) {
  const Spec alone = spec_with("{nodeGroups: [{name: workers, count: 0}]}");
  EXPECT_TRUE(taints(alone, alone.node_groups[0]).empty());
  EXPECT_EQ(taints(spec_with(), alone.node_groups[0]).size(), 1U);
}

TEST(Render, etcd_gets_the_flags_and_the_check_of_its_own_release) {
  const NodeConfig old = config_of(spec_with("{etcd: {version: 3.4.23}}"), "control-1");
  const NodeConfig fresh = config_of(spec_with("{etcd: {version: 3.6.5}}"), "control-1");
  EXPECT_EQ(old.proxy.frontends.at(1).check.path, "/health");
  EXPECT_EQ(fresh.proxy.frontends.at(1).check.path, "/readyz");
  EXPECT_THAT(argv_of(fresh, "etcd"), Not(Contains(HasSubstr("experimental"))));
}

TEST(Corefile, never_forwards_to_a_loopback_stub_or_to_itself) {
  Site site;
  for (const char* text : {"127.0.0.53", "0.0.0.0", "10.96.0.10", "2001:db8::53"})
    site.resolvers.push_back(*IpAddress::parse(text));
  EXPECT_FALSE(uses_plugin(corefile(spec_with(), site), "forward"));
  site.resolvers.push_back(*IpAddress::parse("192.0.2.53"));
  EXPECT_THAT(corefile(spec_with(), site), HasSubstr("forward . 192.0.2.53:53\n"));
}

TEST(Corefile, extra_plugins_join_our_server_and_extra_servers_follow_it) {
  Spec spec = spec_with();
  spec.dns.extra_corefile = "consul {\n  log\n}\nrewrite name a ${domain}\n";
  EXPECT_THAT(corefile(spec, {}), testing::EndsWith("    rewrite name a ${domain}\n}\nconsul {\n  log\n}\n"));
}

TEST(Manifests, coredns_tolerates_the_operators_taints_only_when_it_has_nowhere_else) {
  const auto text = [](const std::string& groups) {
    const Spec spec = spec_with("{nodeGroups: [" + groups + "]}");
    return join(core_manifests(spec, cluster_from(spec)).back(), "");
  };
  const std::string controllers = "{name: control, taints: [{key: busy, effect: NoSchedule}]}";
  EXPECT_THAT(text(controllers), Not(HasSubstr("busy")));
  EXPECT_THAT(text(controllers + ", {name: workers, taints: [{key: gpu, effect: NoExecute}]}"),
              testing::AllOf(HasSubstr("busy"), Not(HasSubstr("gpu"))));
}

}  // namespace
}  // namespace slipway::render

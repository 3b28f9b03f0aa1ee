#include "core/render/blend.h"
#include "core/render/outside.h"
#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::render {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

NodeConfig worker_with(const std::string& overlay, const Traits& traits = {}, const StringMap& stamps = {}) {
  const Spec spec = spec_with(overlay);
  Cluster cluster = cluster_from(spec);
  cluster.secret_stamps = stamps;
  cluster.roster.back().traits = traits;
  return node_config(spec, cluster, cluster.roster.back());
}

std::string text_of(const NodeConfig& config, const std::string& path) {
  const auto file = std::ranges::find(config.files, path, &NodeFile::path);
  return file == config.files.end() ? "" : file->content;
}

TEST(Traits, decide_the_cgroup_driver_selinux_and_the_resolver) {
  const NodeConfig config = worker_with("{}", {.systemd = true, .selinux = true, .resolved = true});
  EXPECT_THAT(text_of(config, "/etc/slipway/containerd.toml"),
              AllOf(HasSubstr("SystemdCgroup = true"), HasSubstr("enable_selinux = true")));
  EXPECT_THAT(text_of(config, "/etc/slipway/kubelet.yaml"),
              AllOf(HasSubstr("cgroupDriver: systemd"), HasSubstr("/run/systemd/resolve/resolv.conf")));
  EXPECT_THAT(text_of(worker_with("{}"), "/etc/slipway/containerd.toml"), HasSubstr("enable_selinux = false"));
}

TEST(Traits, are_not_shared_between_the_nodes_of_a_group) {
  const Spec spec = spec_with();
  Cluster cluster = cluster_from(spec);
  cluster.roster.back().traits.systemd = true;
  Renderer renderer(spec, cluster);
  for (const RosterEntry& node : cluster.roster)
    EXPECT_TRUE(renderer.config(node) == node_config(spec, cluster, node)) << node.name;
}

TEST(Sysctls, are_named_as_sysctl_names_them) {
  const StringMap sysctls =
      worker_with(
          "{nodeGroups: [{name: workers, sysctls: {net.ipv4.conf.eth0/7.rp_filter: 2, net/ipv4/conf/a.1/x: 1}}]}")
          .sysctls;
  EXPECT_EQ(sysctls.at("net/ipv4/conf/eth0.7/rp_filter"), "2");
  EXPECT_EQ(sysctls.at("net/ipv4/conf/a.1/x"), "1");
}

TEST(Proxy, is_for_containerd_alone_and_a_new_password_restarts_it) {
  const std::string overlay = "{httpProxy: {url: 'http://proxy:3128', credentials: {secret: p}}}";
  const NodeConfig config = worker_with(overlay, {.subnets = {*Cidr::parse("192.0.2.0/24")}}, {{"p", "one"}});
  for (const Component& entry : config.components) EXPECT_EQ(entry.env_file.empty(), entry.name != "containerd");
  EXPECT_THAT(split(config.find("containerd")->env.at("NO_PROXY"), ','),
              testing::IsSupersetOf({"10.244.0.0/16", "10.96.0.0/16", "192.0.2.0/24", ".cluster.local"}));
  EXPECT_EQ(components_due(config, worker_with(overlay, config.node.traits, {{"p", "two"}})), Strings{"containerd"});
}

TEST(Proxy, a_password_stays_text_in_its_url) {
  EXPECT_EQ(proxy_url({"http://proxy:1", {}, "p"}, Secret("me:a@b:/\n")).reveal(), "http://me:a%40b%3A%2F%0A@proxy:1");
  EXPECT_EQ(proxy_url({"http://me@proxy:1", {}, "p"}, Secret("a:b")).reveal(), "http://me:a%3Ab@proxy:1");
  EXPECT_THROW(proxy_url({"http://proxy:1", {}, "p"}, Secret("alone")), Error);
}

TEST(Endpoint, is_in_the_certificates_and_in_kubeconfigs) {
  const StringMap urls = {{"k8s.example.com", "https://k8s.example.com:6443"},
                          {"'[fd00::1]:443'", "https://[fd00::1]:443"},
                          {"'fd00::1'", "https://[fd00::1]:6443"}};
  for (const auto& [endpoint, url] : urls) {
    const Spec spec = spec_with("{api: {endpoint: " + endpoint + "}}");
    EXPECT_EQ(api_url(spec, cluster_from(spec)), url);
    EXPECT_THAT(issuing_policy(spec, {}).api_names, Contains(contains(endpoint, ":") ? "fd00::1" : endpoint));
  }
}

}  // namespace
}  // namespace slipway::render

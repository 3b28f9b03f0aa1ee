#include "specs.h"

namespace slipway::spec {
namespace {

const std::string kIpv6 = "network: {podCIDRs: ['fd00:1::/56'], serviceCIDRs: ['fd00:2::/112']}";

TEST(Checks, overlapping_ranges_are_both_named_and_defaults_marked) {
  EXPECT_EQ(only_finding({with("network: {serviceCIDRs: [10.244.8.0/24]}")}),
            "a.yaml:8:28: spec.network.podCIDRs (10.244.0.0/16, the default) overlaps spec.network.serviceCIDRs "
            "(10.244.8.0/24); move one of them");
  expect_finding(with("network: {podCIDRs: [172.16.0.0/12]}"), {"podCIDRs", "nodeCIDRs (172.29.0.0/22, the default)"});
  expect_finding(with("provider: {local: {nodeCIDRs: [10.96.1.0/24]}}"), {"a.yaml:8:", "serviceCIDRs", "nodeCIDRs"});
}

TEST(Checks, a_range_is_a_usable_network) {
  expect_finding(with("network: {podCIDRs: [10.1.2.3/16]}"), {"did you mean 10.1.0.0/16?"});
  expect_finding(with("network: {podCIDRs: [127.0.0.0/16]}"), {"loopback"});
  expect_finding(with("network: {podCIDRs: ['fe80::/56']}"), {"link-local"});
  expect_finding(with("network: {podCIDRs: [239.0.0.0/16]}"), {"multicast"});
  expect_finding(with("network: {podCIDRs: []}"), {"empty"});
}

TEST(Checks, families_agree_across_the_lists) {
  EXPECT_EQ(load_text(with(kIpv6)).network.service_cidrs.front().family(), Family::ipv6);
  expect_finding(with("network: {podCIDRs: [10.1.0.0/16, 10.2.0.0/16]}"), {"second IPv4 range"});
  expect_finding(with("network: {podCIDRs: ['fd00:1::/56']}"), {"podCIDRs (IPv6)", "serviceCIDRs (IPv4, the default)"});
  expect_finding(with("network: {podCIDRs: ['fd00:1::/56', 10.1.0.0/16], serviceCIDRs: [10.2.0.0/16, 'fd00:2::/112']}"),
                 {"same order"});
  expect_finding(with(kIpv6 + "\n  provider: {local: {nodeCIDRs: [10.0.0.0/24]}}"), {"nodeCIDRs has no IPv6 range"});
}

TEST(Checks, every_node_gets_a_subnet_and_an_address) {
  EXPECT_EQ(wanted_nodes(load_text(with_group("name: w, count: 255"))).size(), 256);
  expect_finding(with_group("name: w, count: 256"), {"podCIDRs", "256 node subnets", "nodeGroups has 257"});
  const std::string small = "  provider: {local: {nodeCIDRs: [10.0.0.0/29]}}\n";
  EXPECT_EQ(wanted_nodes(load_text(with_group("name: w, count: 4") + small)).size(), 5);
  expect_finding(with_group("name: w, count: 5") + small, {"room for 5 nodes"});
}

TEST(Checks, prefixes_stay_within_what_kubernetes_takes) {
  expect_finding(with("network: {podCIDRs: [10.1.0.0/25]}"), {"nodePrefixIPv4 (24, the default)", "podCIDRs"});
  expect_finding(with(replaced(kIpv6, "1::/56", "100::/47")), {"more than 16 bits"});
  expect_finding(with("network: {serviceCIDRs: [10.96.0.0/11]}"), {"too large", "/12"});
  expect_finding(with(replaced(kIpv6, "/112", "/64")), {"too large", "/108"});
  expect_finding(with("network: {serviceCIDRs: [10.96.0.0/29]}"), {"too small", "/28"});
  for (const std::string prefix : {"12", "28"}) {
    EXPECT_THAT(findings_of({with("network: {serviceCIDRs: [10.96.0.0/" + prefix + "]}")}), testing::IsEmpty());
  }
}

TEST(Checks, controllers_are_counted_over_all_groups) {
  EXPECT_EQ(wanted_nodes(load_text(with_group("name: b, role: controller, count: 2"))).size(), 3);
  expect_finding(with_group("name: b, role: controller, count: 3"), {"a.yaml:8:42:", "4 controllers", "1, 3 or 5"});
  expect_finding(replaced(kMinimal, "controller", "worker"), {"no controller"});
  expect_finding(with_group("name: b, role: controller, count: two"), {"whole number"});
}

TEST(Checks, nodes_are_limited_and_their_names_distinct_and_short) {
  expect_finding(with_group("name: w, count: 5000"), {"5001 nodes"});
  expect_finding(with_group("name: CONTROL"), {"a.yaml:8:", "duplicate name \"control\""});
  EXPECT_EQ(wanted_nodes(load_text(with_group("count: 9, name: " + std::string(61, 'a')))).back().name.size(), 63);
  expect_finding(with_group("count: 10, name: " + std::string(61, 'a')), {"longer than 63"});
  expect_finding(with_group("name: w, taints: [{key: a, effect: NoExecute}, {key: a, value: b, effect: NoExecute}]"),
                 {"duplicate taint"});
}

TEST(Checks, each_listener_has_a_port_of_its_own) {
  expect_finding(with("api: {port: 6553}"), {"a.yaml:8:15:", "spec.api.port (6553)", "apiPort (6553, the default)"});
  expect_finding(with("discovery: {services: [{name: a, localPort: 10250}]}"), {"localPort", "spec.kubelet.port"});
  expect_finding(with("etcd: {peerPort: 6554}"), {"agent"});
  expect_finding(with("kubeProxy: {healthPort: 10249}"), {"metrics"});
  expect_finding(with("etcd: {clientPort: 2380, peerPort: x}"), {"whole number"});
  EXPECT_EQ(load_text(with("etcd: {clientPort: 2380, peerPort: 2379}")).etcd.peer_port, 2379);
}

TEST(Checks, coredns_never_forwards_to_itself_or_out_of_reach) {
  expect_finding(with("dns: {upstreams: [127.0.0.53]}"), {"loopback"});
  expect_finding(with("dns: {upstreams: [0.0.0.0]}"), {"unspecified"});
  expect_finding(with("dns: {upstreams: [10.96.0.10]}"), {"own DNS address", "serviceCIDRs"});
  expect_finding(with("dns: {upstreams: ['2001:db8::53']}"), {"is IPv6", "podCIDRs"});
}

TEST(Checks, a_whole_corefile_excludes_the_fields_that_it_would_ignore) {
  expect_finding(with("dns: {corefile: a, extraCorefile: b}"), {"dns.corefile", "dns.extraCorefile"});
  expect_finding(with("dns: {corefile: a, upstreams: []}"), {"dns.corefile", "dns.upstreams"});
}

TEST(Checks, an_override_is_complete_and_the_only_word_on_its_version) {
  const auto with_override = [](const std::string& fields) { return with("assets: {overrides: [{" + fields + "}]}"); };
  const std::string digest = "sha256: " + std::string(64, 'a');
  expect_finding(with_override("name: runc"), {"overrides nothing"});
  expect_finding(with_override("name: runc, version: 1.2.3, url: 'https://a/b'"), {"needs", "sha256"});
  expect_finding(with_override("name: runc, url: 'file:///b', " + digest), {"needs", "version"});
  expect_finding(with_override("name: runc, version: 1.2.3, " + digest), {"needs", "url"});
  expect_finding(with_override("name: etcd, version: 3.5.1") + "  etcd: {version: 3.5.1}\n",
                 {"spec.etcd.version and spec.assets.overrides[0].version"});
  expect_finding(with_override("name: etcd, version: 3.3.9"), {"3.4.0"});
  expect_finding(with("etcd: {version: 3.3.9}"), {"3.4.0"});
}

TEST(Checks, a_flag_that_slipway_owns_is_refused_with_the_field_to_use) {
  expect_finding(with("apiServer: {extraArgs: {secure-port: 1}}"), {"a.yaml:8:", "use spec.api.port"});
  expect_finding(with("controllerManager: {extraArgs: {cluster_cidr: a}}"), {"use spec.network.podCIDRs"});
  expect_finding(with("etcd: {extraArgs: {initial-cluster-state: new}}"), {"Slipway owns"});
  expect_finding(with_group("name: w, kubelet: {extraArgs: {port: 1}}"), {"nodeGroups[1]", "use spec.kubelet.port"});
}

TEST(Flags, may_force_pulls_only_if_a_registry_has_the_core_images) {
  const std::string pulling = with("apiServer: {extraArgs: {enable-admission-plugins: AlwaysPullImages}}");
  expect_finding(pulling, {"would stop CoreDNS"});
  EXPECT_THAT(findings_of({pulling + "  assets: {imageRepository: registry.example.com}\n"}), testing::IsEmpty());
}

}  // namespace
}  // namespace slipway::spec

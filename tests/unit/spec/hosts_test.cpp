#include "base/json.h"
#include "base/yaml.h"
#include "core/spec/dump.h"
#include "core/spec/starter.h"
#include "specs.h"

namespace slipway::spec {
namespace {

const std::string kOnHosts =
    replaced(kMinimal, "role: controller", "role: controller, hosts: [{name: A, address: 192.0.2.1}]");
const std::string kCertificate = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";

std::string with_hosts(const std::string& hosts) {
  return kOnHosts + "    - {name: workers, hosts: [" + hosts + "]}\n";
}

TEST(Hosts, a_spec_that_lists_them_means_ssh_and_vxlan) {
  for (const std::string provider : {"", "  provider: {ssh: {}}\n", "  provider:\n    ssh:\n"}) {
    const Spec spec = load_text(kOnHosts + "    - {name: joiners}\n" + provider);
    EXPECT_TRUE(spec.on_hosts());
    EXPECT_EQ(spec.network.encapsulation, Encapsulation::vxlan);
    ASSERT_EQ(wanted_nodes(spec).size(), 1);
    EXPECT_EQ(wanted_nodes(spec)[0].name, "a");
  }
  EXPECT_TRUE(load_text(starter("ssh")).on_hosts());
}

TEST(Hosts, every_field_survives_the_store_and_render) {
  const StringMap files = {{"/a/ca.pem", kCertificate}};
  const Spec spec = load_texts({kOnHosts + R"(    - name: workers
      hosts: [{name: b, address: b.example.com, user: me, port: 2222, nodeAddress: 192.0.2.2}]
      files:
        - {path: /etc/a, mode: 0600, content: ""}
        - {path: /opt/b, url: "https://example.com/b.tgz", member: ./b, sha256: )" +
                                std::string(64, 'a') + R"(}
      sysctls: {net.ipv4.tcp_rmem: "1  2 3"}
      staticPods: [{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}]
      hostAliases: [{address: 192.0.2.9, names: Registry.example.com}]
      clusterDNS: true
  provider:
    ssh: {user: a, port: 22, identityFile: ~/id, knownHostsFile: known, configFile: /c, jumpHost: "j@[::1]:2", nodeCIDRs: [192.0.2.0/24]}
  api: {endpoint: "K8s.example.com:443", virtualIP: {addresses: [192.0.2.100/24], interface: eth1, routerID: 7}}
  network: {mtu: 1400, encapsulation: none}
  security:
    oidc: {issuerURL: "https://id.example.com", clientID: k, caFile: ca.pem, usernamePrefix: "", requiredClaims: {a: b}}
    authenticationWebhook: {url: "https://a.example.com/x", reviewVersion: v1beta1}
    authorizationWebhook: {url: "https://a.example.com/y", cacheTTL: 0s}
  assets: {source: bundle.tar, imageRepository: "mirror.example.com:5000/k8s/"}
  registries: [{host: docker.io, mirrors: ["https://m.example.com"], caFile: ca.pem, credentials: {secret: hub}}]
  trustedCAs: [ca.pem]
  httpProxy: {url: "http://me@proxy.example.com:3128/", noProxy: ["*.example.com"], credentials: {secret: proxy}}
)"},
                               files);
  EXPECT_EQ(spec.provider.ssh.identity_file, "~/id");
  EXPECT_EQ(spec.provider.ssh.known_hosts_file, "/a/known");
  EXPECT_EQ(spec.assets.source, "/a/bundle.tar");
  EXPECT_EQ(spec.node_groups[1].files[0].mode, 0600);
  EXPECT_EQ(secret_names(spec), (Strings{"proxy", "hub"}));
  EXPECT_TRUE(thaw(freeze(spec)) == spec);
  EXPECT_TRUE(load_texts({to_yaml(to_json(spec))}, files) == spec);
}

TEST(Hosts, an_overlay_merges_them_by_name) {
  const Spec spec = load_texts({kOnHosts, "spec: {nodeGroups: [{name: control, hosts: [{name: a, port: 2222}]}]}"});
  EXPECT_EQ(hosts_of(spec).at("a").address, "192.0.2.1");
  EXPECT_EQ(hosts_of(spec).at("a").port, 2222);
}

TEST(Hosts, none_shares_a_name_or_an_address_or_lies_inside_the_cluster) {
  expect_finding(with_hosts("{name: a, address: 192.0.2.2}"), {"a is also spec.nodeGroups[0].hosts[0].name"});
  expect_finding(with_hosts("{name: b, address: 192.0.2.1}"), {"192.0.2.1 is also"});
  expect_finding(with_hosts("{name: b, address: b, nodeAddress: 10.244.0.9}"), {"lies inside spec.network.podCIDRs"});
  expect_finding(with_hosts("{name: b, address: b, nodeAddress: 127.0.0.1}"), {"no other node could reach"});
  expect_finding(kOnHosts + "  api: {virtualIP: {addresses: [10.96.0.5]}}\n",
                 {"lies inside spec.network.serviceCIDRs"});
}

TEST(Hosts, what_ssh_could_take_for_an_option_or_a_command_is_refused) {
  for (const std::string address : {"-oProxyCommand=x", "'a;b'", "me@b", "'b:22'", "'$(x)'"})
    expect_finding(with_hosts("{name: b, address: " + address + "}"), {"is not valid"});
  expect_finding(kOnHosts + "  provider: {ssh: {user: -l}}\n", {"is not valid"});
}

TEST(Hosts, fields_of_the_other_provider_are_refused) {
  expect_finding(kOnHosts + "    - {name: workers, count: 2}\n", {"count is not for the ssh provider; use hosts"});
  expect_finding(kOnHosts + "  provider: {local: {}}\n", {"hosts is not for the local provider; use count"});
  expect_finding(kOnHosts + "  provider: {local: {}, ssh: {}}\n", {"both local and ssh"});
  expect_finding(kOnHosts + "  rollout: {maxSurge: 1}\n", {"needs a provider that can make machines"});
}

TEST(GroupSettings, a_file_has_one_source_and_a_place_of_its_own) {
  const StringMap cases = {{"path: /a", "needs content or url"},
                           {"path: /a, url: 'https://a/b'", "no sha256"},
                           {"path: a, content: a", "absolute path"},
                           {"path: /a/../etc/slipway/x, content: a", "absolute path"},
                           {"path: //var/lib/slipway/etcd/x, content: a", "Slipway's own"},
                           {"path: /a, content: a, mode: 999", "not a mode"}};
  for (const auto& [fields, finding] : cases)
    expect_finding(with_group("name: w, files: [{" + fields + "}]"), {finding});
  expect_finding(with_group("name: w, sysctls: {../../etc/x: 1}"), {"not a sysctl"});
  expect_finding(with_group("name: w, staticPods: [{kind: Deployment}]"), {"is not a Pod"});
}

TEST(GroupSettings, a_static_pod_is_the_same_inline_and_from_its_file) {
  const std::string pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}";
  const std::string from_file = with_group("name: w, staticPods: [pod.yaml]");
  EXPECT_TRUE(load_texts({from_file}, {{"/a/pod.yaml", "\xef\xbb\xbf---\r\n" + pod}}) ==
              load_text(with_group("name: w, staticPods: [" + pod + "]")));
  EXPECT_THAT(only_finding({from_file}, {{"/a/pod.yaml", kPolicy}}), HasSubstr("not of kind Pod"));
}

TEST(Outside, a_password_in_a_url_is_refused_and_not_repeated) {
  for (const char* line : {"httpProxy: {url: 'http://me:hunter2@proxy:3128'}",
                           "registries: [{host: a.io, mirrors: ['https://me:hunter2@m']}]"})
    EXPECT_THAT(only_finding({with(line)}), AllOf(HasSubstr("password"), Not(HasSubstr("hunter2"))));
}

TEST(Outside, certificates_read_the_same_however_they_were_saved) {
  const auto read = [](const std::string& text) {
    return trusted_authorities(load_texts({with("trustedCAs: [c]")}, {{"/a/c", text}}));
  };
  EXPECT_EQ(read("\xef\xbb\xbfsubject=x\r\n" + replaced(kCertificate, "\n", " \r\n")), kCertificate);
  EXPECT_THAT(refusal([&] { read(kCertificate.substr(0, 30)); }), HasSubstr("cut short"));
  EXPECT_THAT(refusal([&] { read(kCertificate + "-----BEGIN PRIVATE KEY-----"); }), HasSubstr("private key"));
  EXPECT_THAT(refusal([&] { read(std::string("\x30\x82\x01\x00", 4)); }), HasSubstr("not a PEM file"));
}

}  // namespace
}  // namespace slipway::spec

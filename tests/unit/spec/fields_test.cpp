#include "core/spec/names.h"
#include "specs.h"

namespace slipway::spec {
namespace {

using testing::ElementsAre;

TEST(Fields, what_is_left_out_or_empty_takes_the_models_default) {
  const Spec expected{.name = "demo", .kubernetes = {{1, 34, 3}}, .node_groups = {{"control", Role::controller}}};
  for (const char* line : {"", "provider: {local: {}}", "provider:\n    local:", "api: {port: null}", "network:"}) {
    EXPECT_EQ(load_text(with(line)), expected) << line;
  }
}

TEST(Fields, labels_and_flags_keep_their_text) {
  const std::string values = "{a: 1.30, b: 0644, c: no, d: 1e3, e: True, null: 'null'}";
  const Spec spec = load_text(with_group("name: w, labels: " + values) + "  etcd: {extraArgs: " + values + "}\n");
  const StringMap expected = {{"a", "1.30"}, {"b", "0644"}, {"c", "no"}, {"d", "1e3"}, {"e", "True"}, {"null", "null"}};
  EXPECT_EQ(spec.node_groups[1].labels, expected);
  for (const auto& [name, value] : expected) EXPECT_EQ(spec.etcd.extra_args.at(name), Strings{value});
}

TEST(Fields, a_list_repeats_a_flag) {
  EXPECT_EQ(load_text(with("apiServer: {extraArgs: {a: [1, b]}}")).api_server.extra_args.at("a"), (Strings{"1", "b"}));
}

TEST(Fields, an_empty_map_value_is_kept_or_refused_but_never_lost) {
  const std::string group = kMinimal + "    - name: w\n      labels:\n        node-role.kubernetes.io/worker:";
  EXPECT_EQ(load_text(group).node_groups[1].labels, (StringMap{{"node-role.kubernetes.io/worker", ""}}));
  expect_finding(group + " null", {"a.yaml:10:9:", "no value"});
  expect_finding(with("etcd:\n    extraArgs:\n      debug:\n  api: {}"), {"a.yaml:10:7:", "no value"});
}

TEST(Fields, a_boolean_is_true_or_false_in_any_case) {
  EXPECT_FALSE(load_text(with("provider: {local: {egress: FALSE}}")).provider.local.egress);
  expect_finding(with("provider: {local: {egress: no}}"), {"a.yaml:8:30:", "write false"});
  expect_finding(with("provider: {local: {egress: On}}"), {"write true"});
}

TEST(Fields, free_form_config_is_typed_without_changing_a_number) {
  const Spec spec = load_text(
      with("kubelet: {config: {kind: K, a: True, b: 0.50, c: 0644, d: '1', e: [-1, +2, .5, 1e3], f: 5m, g: ~, h: 0x1f, "
           "i: 99999999999999999999, j: 'no', k: 1.2.3}}"));
  EXPECT_EQ(spec.kubelet.config.json,
            R"({"a":true,"b":0.5,"c":"0644","d":"1","e":[-1,2,0.5,1000.0],"f":"5m","g":null,"h":"0x1f",)"
            R"("i":"99999999999999999999","j":"no","k":"1.2.3","kind":"K"})");
  expect_finding(with("kubelet: {config: {failSwapOn: no}}"), {"a.yaml:8:34:", "write false"});
}

TEST(Fields, names_and_addresses_have_one_form) {
  const Spec spec = load_text(replaced(with_group("name: ' Workers'"), "demo", "Demo") +
                              "  dns: {domain: Corp.Local., upstreams: [192.0.2.1, '192.0.2.2:5353']}\n"
                              "  api: {extraSANs: [API.Example.com., '2001:DB8:0::1', '*.Example.com']}\n");
  EXPECT_EQ(spec.name, "demo");
  EXPECT_EQ(spec.node_groups[1].name, "workers");
  EXPECT_EQ(spec.dns.domain, "corp.local");
  EXPECT_EQ(as_strings(*spec.dns.upstreams), (Strings{"192.0.2.1:53", "192.0.2.2:5353"}));
  EXPECT_EQ(spec.api.extra_sans, (Strings{"api.example.com", "2001:db8::1", "*.example.com"}));
}

TEST(Fields, a_bad_name_gets_a_good_one_suggested) {
  EXPECT_THAT(refusal([] { canonical_name("cluster name", "_My Cluster!"); }), HasSubstr("try \"my-cluster\""));
  EXPECT_EQ(canonical_name("cluster name", std::string(40, 'A')), std::string(40, 'a'));
  expect_finding(replaced(kMinimal, "demo", std::string(41, 'a')), {"a.yaml:3:18:", "1 to 40"});
  expect_finding(replaced(kMinimal, "demo", "../x"), {"try \"x\""});
}

TEST(Fields, a_version_is_whole_and_supported) {
  EXPECT_EQ(load_text(replaced(kMinimal, "1.34.3", "v1.32.0")).kubernetes.version, kOldestKubernetes);
  expect_finding(replaced(kMinimal, "1.34.3", "1.34"), {"a.yaml:5:25:", "such as 1.34.3"});
  expect_finding(replaced(kMinimal, "1.34.3", "1.40"), {"\"1.40\"", "such as 1.40.0"});
  expect_finding(replaced(kMinimal, "1.34.3", "1.31.9"), {"use 1.32.0 or a later"});
  expect_finding(replaced(kMinimal, "1.34.3", "2.0.0"), {"not supported"});
}

TEST(Fields, a_bad_value_is_refused_with_its_fix) {
  expect_finding(with("api: {port: 65536}"), {"spec.api.port", "1 to 65535"});
  expect_finding(with("api: {port: 0443}"), {"write 443"});
  expect_finding(with("api: {port: [1]}"), {"found a list"});
  expect_finding(with("api: {extraSANs: a.example}"), {"expected a list"});
  expect_finding(with("api: {extraSANs: [10.0.0.256]}"), {"not an IP address"});
  expect_finding(with("network: {encapsulation: VXLAN}"), {"did you mean \"vxlan\"?"});
  expect_finding(with("security: {certificateLifetime: 30}"), {"units"});
  expect_finding(with("security: {certificateLifetime: 59s}"), {"out of range"});
  expect_finding(with("containerd: {config: '[a'}"), {"not TOML", "line 1"});
  expect_finding(with("etcd: {extraArgs: {--debug: 1}}"), {"drop the leading dashes"});
  expect_finding(with("etcd: {extraArgs: {a=b: 1}}"), {"no \"=\""});
  expect_finding(with_group("name: w, labels: {a/b/c: d}"), {"not a valid key"});
  expect_finding(with_group("name: w, labels: {a: b c}"), {"not a valid value"});
  expect_finding(with_group("name: w, taints: [{key: a, effect: noschedule}]"), {"\"NoSchedule\"?"});
}

TEST(Fields, an_unknown_field_gets_the_closest_name_or_its_proper_place) {
  EXPECT_EQ(only_finding({with("network: {podCidrs: [10.1.0.0/16], serviceCIDRs: [10.244.0.0/16]}")}),
            "a.yaml:8:13: unknown field \"podCidrs\" in spec.network; did you mean \"podCIDRs\"?");
  expect_finding(with("podCIDRs: []"), {"belongs at spec.network.podCIDRs"});
  expect_finding(with("apiServer: {port: 1}"), {"extraArgs"});
  expect_finding(with("kubelet: {maxPods: 1}"), {"under config"});
  expect_finding(replaced(kMinimal, "version", "verison"), {"did you mean \"version\"?"});
  expect_finding(replaced(kMinimal, "role", "rol"), {"did you mean \"role\"?"});
  expect_finding(replaced(kMinimal, "kubernetes: {version: 1.34.3}", "version: 1.34.3"), {"spec.kubernetes.version"});
  expect_finding(replaced(kMinimal, "  nodeGroups", "nodeGroups"), {"belongs at spec.nodeGroups"});
}

TEST(Fields, a_missing_field_is_reported_once) {
  expect_finding(replaced(kMinimal, "{version: 1.34.3}", "{}"), {"a.yaml:5:3:", "spec.kubernetes.version is required"});
  expect_finding(replaced(kMinimal, "metadata: {name: demo}", ""), {"add metadata: {name: <name>}"});
  expect_finding(kMinimal.substr(0, kMinimal.find("    - ")), {"a.yaml:6:3:", "spec.nodeGroups is required"});
  expect_finding(with("discovery: {services: [{name: a}]}"), {"localPort is required"});
}

TEST(Fields, every_finding_comes_at_once_in_file_order) {
  EXPECT_THAT(findings_of({with_group("name: b, role: controller") +
                           "  network: {podCIDRs: [10.96.0.0/12], plugn: builtin}\n  api: {port: x}\n"}),
              ElementsAre(AllOf(StartsWith("a.yaml:8:"), HasSubstr("2 controllers")), HasSubstr("overlaps"),
                          HasSubstr("plugn"), StartsWith("a.yaml:10:15: spec.api.port")));
}

TEST(Fields, no_finding_shows_a_password) {
  for (const char* line : {"assets: {source: 'ftp://me:hunter2@host'}", "assets: {source: 'me:hunter2@host'}",
                           "assets: {overrides: ['https://me:hunter2@host']}", "api: {'https://me:hunter2@host': 1}",
                           "assets: {overrides: [{name: runc, url: 'https://me:hunter2@host/a b'}]}",
                           "security: {audit: {policyFile: 'https://me:hunter2@host'}}",
                           "discovery: {services: [{name: 'https://me:hunter2@host', localPort: 1}]}"}) {
    EXPECT_THAT(only_finding({with(line)}), Not(HasSubstr("hunter2")));
  }
}

TEST(Fields, the_audit_policy_is_read_decoded_and_checked) {
  const std::string text = with("security: {audit: {policyFile: ./p.yaml}}");
  const auto file =
      load_texts({text}, {{"/a/p.yaml", "\xef\xbb\xbf" + replaced(kPolicy, "\n", "\r\n")}}).security.audit.policy_file;
  EXPECT_EQ(file->path, "/a/p.yaml");
  EXPECT_EQ(file->content, kPolicy);
  EXPECT_THAT(only_finding({text}), AllOf(StartsWith("a.yaml:8:34:"), HasSubstr("cannot open /a/p.yaml")));
  EXPECT_THAT(only_finding({text}, {{"/a/p.yaml", "kind: Pod"}}), HasSubstr("not of kind Policy"));
  EXPECT_THAT(only_finding({text}, {{"/a/p.yaml", "a:\n\tb: c"}}), HasSubstr("/a/p.yaml:2:1: a tab"));
  EXPECT_THAT(only_finding({text}, {{"/a/p.yaml", std::string(kMaxFileSize + 1, '#')}}), HasSubstr("1 MiB"));
}

}  // namespace
}  // namespace slipway::spec

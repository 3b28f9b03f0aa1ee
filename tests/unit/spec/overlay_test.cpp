#include "specs.h"

namespace slipway::spec {
namespace {

TEST(Overlay, merges_maps_and_replaces_plain_lists) {
  const Spec spec = load_texts({with("api: {port: 7443, extraSANs: [a, b]}\n  kubelet: {config: {a: {b: 1}, l: [1]}}"),
                                "spec: {api: {extraSANs: [c]}, kubelet: {config: {a: {c: 2}, l: [2]}}}"});
  EXPECT_EQ(spec.api, (ApiSpec{.port = 7443, .extra_sans = {"c"}}));
  EXPECT_EQ(spec.kubelet.config.json, R"({"a":{"b":1,"c":2},"l":[2]})");
}

TEST(Overlay, merges_groups_by_canonical_name) {
  const Spec spec = load_texts({kMinimal, "spec: {nodeGroups: [{name: extra}, {name: Control, count: 3}]}"});
  EXPECT_EQ(spec.node_groups, (std::vector<NodeGroup>{{"control", Role::controller, 3}, {"extra"}}));
}

TEST(Overlay, merges_services_by_namespace_name_and_port) {
  const Spec spec = load_texts({with("discovery: {services: [{name: a, port: 80, localPort: 1}]}"),
                                "spec: {discovery: {services: [{namespace: default, name: a, port: '80', localPort: 2},"
                                " {name: a, port: 81, localPort: 3}]}}"});
  EXPECT_EQ(spec.discovery.services,
            (std::vector<DiscoveredService>{{"default", "a", "80", 2}, {"default", "a", "81", 3}}));
}

TEST(Overlay, null_removes_a_field_whether_or_not_it_was_there) {
  const std::string removal =
      "spec: {api: null, etcd: {extraArgs: {a: ~}}, nodeGroups: [{name: w, labels: {a: null, b: null}}]}";
  const std::string plain = with_group("name: w");
  EXPECT_EQ(
      load_texts({with_group("name: w, labels: {a: b}") + "  api: {port: 1}\n  etcd: {extraArgs: {a: b}}", removal}),
      load_text(plain));
  EXPECT_EQ(load_texts({plain, removal}), load_text(plain));
}

TEST(Overlay, a_misspelt_null_is_reported) {
  EXPECT_THAT(only_finding({kMinimal, "spec: {netwrok: null}"}), HasSubstr("did you mean \"network\"?"));
}

TEST(Overlay, a_section_left_blank_does_not_wipe_the_earlier_one) {
  EXPECT_THAT(only_finding({with("provider: {local: {egress: false}}"), "spec:\n  provider:\n    # local: {}\n"}),
              AllOf(StartsWith("b.yaml:2:3:"), HasSubstr("write null")));
}

TEST(Overlay, findings_point_at_the_file_that_holds_the_value) {
  EXPECT_THAT(findings_of({with("api: {port: x}\n  etcd: {peerPort: x}"), "spec:\n  etcd: {peerPort: 2379}"}),
              testing::ElementsAre(StartsWith("a.yaml:8:15:"), StartsWith("b.yaml:2:20:")));
}

TEST(Overlay, a_name_that_it_repeats_is_reported) {
  EXPECT_THAT(only_finding({with_group("name: w"), "spec: {nodeGroups: [{name: w}, {name: w}]}"}),
              AllOf(StartsWith("b.yaml:1:32:"), HasSubstr("duplicate name")));
}

TEST(Overlay, an_unreadable_base_does_not_make_its_fields_missing) {
  EXPECT_THAT(only_finding({"a: [", "spec: {}"}), StartsWith("a.yaml:"));
}

TEST(Overlay, a_path_is_relative_to_the_file_that_names_it) {
  const std::string line = "security: {audit: {policyFile: p.yaml}}";
  const StringMap files = {{"/a/p.yaml", kPolicy}, {"/b/p.yaml", kPolicy}};
  EXPECT_EQ(load_texts({with(line), "spec: {security: {}}"}, files).security.audit.policy_file->path, "/a/p.yaml");
  EXPECT_EQ(load_texts({with(line), "spec: {" + line + "}"}, files).security.audit.policy_file->path, "/b/p.yaml");
}

TEST(Overlay, changes_only_one_use_of_an_anchor) {
  const Spec spec = load_texts({with_group("name: a, labels: &l {k: v}") + "    - {name: b, labels: *l}\n",
                                "spec: {nodeGroups: [{name: a, labels: {k: w}}]}"});
  EXPECT_EQ(spec.node_groups[1].labels.at("k"), "w");
  EXPECT_EQ(spec.node_groups[2].labels.at("k"), "v");
}

}  // namespace
}  // namespace slipway::spec

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/json.h"
#include "base/yaml.h"
#include "core/spec/dump.h"
#include "core/spec/schema.h"
#include "core/spec/starter.h"
#include "specs.h"

namespace slipway::spec {
namespace {

const StringMap kFiles = {{"/a/policy.yaml", kPolicy}};

std::string read(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<Spec> samples() {
  return {load_text(kMinimal), load_text(with("dns: {upstreams: []}")), load_text(with("dns: {corefile: a}")),
          load_texts({read(SOURCE_DIR "/tests/unit/spec/every_field.yaml")}, kFiles)};
}

TEST(Dump, has_the_files_shape_with_defaults_resolved) {
  const Json json = to_json(load_text(with("etcd: {extraArgs: {a: 1, b: [2, 3]}}")));
  EXPECT_EQ(dig_text(json, "/metadata/name"), "demo");
  EXPECT_EQ(compact(dig(json, "/spec/etcd")),
            R"({"extraArgs":{"a":"1","b":["2","3"]},"clientPort":2379,"peerPort":2380})");
}

TEST(Dump, loads_back_to_an_equal_spec_as_json_and_as_yaml) {
  for (const Spec& spec : samples()) {
    for (const std::string& text : {pretty(to_json(spec)), to_yaml(to_json(spec))}) {
      EXPECT_TRUE(load_texts({text}, kFiles) == spec) << text;
    }
  }
}

TEST(Freeze, thaws_to_an_equal_spec_without_the_files_that_it_names) {
  for (const Spec& spec : samples()) EXPECT_TRUE(thaw(freeze(spec)) == spec) << freeze(spec);
}

TEST(Freeze, thaws_a_spec_that_load_would_now_refuse) {
  Spec spec = load_text(kMinimal);
  spec.kubernetes.version = {1, 20, 0};
  spec.dns.corefile = std::string(kMaxFileSize + 1, 'a');
  EXPECT_TRUE(thaw(freeze(spec)) == spec);
}

TEST(Freeze, refuses_a_newer_format_by_name_and_a_damaged_one) {
  EXPECT_THAT(refusal([] { thaw(R"({"format": 2})"); }), HasSubstr("format 2"));
  for (const char* damaged : {"", "[]", "{}", R"({"format": 1, "cluster": {}})"}) {
    EXPECT_THAT(refusal([&] { thaw(damaged); }), StartsWith("the stored spec: "));
  }
}

TEST(Schema, gives_descriptions_defaults_choices_and_ranges) {
  const Json schema = json_schema();
  const Json& spec = dig(schema, "/properties/spec/properties");
  EXPECT_EQ(compact(dig(schema, "/required")), R"(["apiVersion","kind","metadata","spec"])");
  EXPECT_EQ(dig_text(spec, "/api/properties/port/description"), "Where each apiserver listens.");
  EXPECT_EQ(dig_number(spec, "/api/properties/port/default"), 6443);
  EXPECT_EQ(dig_number(spec, "/api/properties/port/maximum"), 65535);
  EXPECT_EQ(compact(dig(spec, "/network/properties/podCIDRs/default")), R"(["10.244.0.0/16"])");
  EXPECT_EQ(compact(dig(spec, "/network/properties/encapsulation/enum")),
            R"(["none","vxlan","ipip","ipipCrossSubnet",null])");
  EXPECT_EQ(compact(dig(spec, "/etcd/properties/extraArgs/additionalProperties/type")),
            R"(["string","number","boolean","array"])");
}

TEST(Reference, the_committed_page_is_current) {
  const std::string path = SOURCE_DIR "/docs/spec.md";
  if (std::getenv("UPDATE_GOLDEN") != nullptr) std::ofstream(path) << reference_markdown();
  EXPECT_EQ(read(path), reference_markdown()) << "run with UPDATE_GOLDEN=1 to rewrite it";
}

TEST(Starter, validates_and_names_the_default_release) {
  EXPECT_EQ(load_text(starter("local")).kubernetes.version, kDefaultKubernetes);
}

TEST(Starter, tells_a_planned_provider_from_a_typo) {
  for (const std::string& cloud : cloud_names()) EXPECT_EQ(provider_name(load_text(starter(cloud)).provider), cloud);
  EXPECT_THAT(refusal([] { starter("locl"); }), HasSubstr("did you mean \"local\"?"));
}

TEST(Starter, flags_give_the_spec_that_a_file_would) {
  EXPECT_EQ(local_spec("Demo", 1, 0, "v1.34.3", false), load_text(kMinimal));
  EXPECT_EQ(local_spec("demo", 1, 2, "1.34.3", true),
            load_text(with_group("name: workers, count: 2") + "  provider: {local: {egress: false}}\n"));
}

TEST(Starter, findings_about_flags_have_no_position) {
  EXPECT_THAT(refusal([] { local_spec("demo", 2, 0, "1.34.3", false); }), StartsWith("the cluster has 2 controllers"));
  EXPECT_THAT(refusal([] { local_spec("demo", 1, -1, "1.34.3", false); }), StartsWith("spec.nodeGroups[1].count"));
}

}  // namespace
}  // namespace slipway::spec

#include "core/spec/findings.h"
#include "specs.h"

namespace slipway::spec {
namespace {

std::string repeat(const std::string& text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Limits, takes_a_file_of_the_largest_size_and_not_a_byte_more) {
  const std::string largest = kMinimal + std::string(kMaxFileSize - kMinimal.size(), '#');
  EXPECT_EQ(load_text(largest).name, "demo");
  expect_finding(largest + "#", {"1 MiB"});
}

TEST(Limits, takes_32_levels_and_not_33) {
  EXPECT_EQ(load_text(kMinimal + "x-a: " + repeat("[", 31) + repeat("]", 31)).name, "demo");
  expect_finding(kMinimal + "x-a: " + repeat("[", 32) + repeat("]", 32), {"a.yaml:8:37:", "32 levels"});
}

TEST(Limits, refuses_a_file_that_is_all_nesting) {
  for (const std::string& text : {repeat("[", 1'000'000), repeat("[", 500'000) + repeat("]", 500'000),
                                  repeat("{a: ", 250'000), repeat("- ", 500'000), repeat("? ", 500'000)}) {
    expect_finding(text, {"32 levels"});
  }
}

TEST(Limits, counts_the_nesting_that_aliases_bring) {
  std::string text = "x-0: &a0 []\n";
  for (int i = 1; i < 40; ++i) text += fmt::format("x-{0}: &a{0} [*a{1}]\n", i, i - 1);
  expect_finding(text + kMinimal, {"32 levels"});
}

TEST(Limits, refuses_alias_bombs) {
  std::string lists = "x-0: &a0 [a]\n";
  std::string merges = "x-0: &a0 {a: b}\n";
  for (int i = 1; i < 12; ++i) {
    const std::string aliases = repeat(fmt::format("*a{}, ", i - 1), 9);
    lists += fmt::format("x-{0}: &a{0} [{1}]\n", i, aliases);
    merges += fmt::format("x-{0}: &a{0} {{<<: [{1}]}}\n", i, aliases);
  }
  expect_finding(lists + kMinimal, {"aliases expanded"});
  expect_finding(merges + kMinimal, {"aliases expanded"});
  expect_finding("x-a: &a " + repeat("a", 500'000) + "\nx-b: [" + repeat("*a, ", 100) + "]\n", {"aliases expanded"});
}

TEST(Limits, refuses_a_recursive_alias) {
  expect_finding(kMinimal + "x-a: &a {b: [*a]}\n", {"a.yaml:8:14:", "recursive"});
}

TEST(Limits, refuses_a_map_of_very_many_keys) {
  std::string text;
  for (int i = 0; i < 80'000; ++i) text += fmt::format("k{}: v\n", i);
  expect_finding(text, {"more entries than the limit"});
}

TEST(Limits, refuses_toml_whose_keys_would_overflow_the_stack) {
  const auto with_key_of = [](size_t dots) { return with("containerd: {config: " + repeat("a.", dots) + "a = 1}"); };
  EXPECT_THAT(findings_of({with_key_of(2000)}), testing::IsEmpty());
  expect_finding(with_key_of(400'000), {"spec.containerd.config", "nest too deeply"});
}

TEST(Limits, takes_as_many_groups_as_there_may_be_nodes) {
  std::string text = kMinimal;
  for (int i = 1; i < 5000; ++i) text += fmt::format("    - name: g{}\n", i);
  text += "  network: {podCIDRs: [10.128.0.0/10]}\n  provider: {local: {nodeCIDRs: [10.0.0.0/16]}}\n";
  EXPECT_EQ(wanted_nodes(load_text(text)).size(), 5000);
}

TEST(Limits, stops_reading_a_long_list_that_is_wrong_throughout) {
  const Strings findings = findings_of({kMinimal + repeat("    - {}\n", 4000)});
  EXPECT_THAT(findings.front(), StartsWith("a.yaml:8:7: spec.nodeGroups[1].name is required"));
  EXPECT_THAT(findings.back(), HasSubstr("952 more findings"));
}

TEST(Limits, counts_the_findings_that_it_does_not_show) {
  std::string text = kMinimal;
  for (int i = 0; i < 500; ++i) text += fmt::format("  wrong{}: 1\n", i);
  const Strings findings = findings_of({text});
  ASSERT_EQ(findings.size(), kMaxFindings + 1);
  EXPECT_THAT(findings.back(), StartsWith("a.yaml:58:3: 450 more findings"));
}

}  // namespace
}  // namespace slipway::spec

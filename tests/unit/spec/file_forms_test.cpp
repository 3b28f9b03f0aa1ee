#include "specs.h"

namespace slipway::spec {
namespace {

using namespace std::string_literals;

const std::string kWithBlock = kMinimal + "  dns:\n    extraCorefile: |\n      a.example {\n      \tcache\n      }\n";

std::string utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xff);
    bytes += static_cast<char>(big_endian ? unit & 0xff : unit >> 8);
  }
  return bytes;
}

TEST(FileForms, keeps_tabs_inside_a_block_scalar) {
  EXPECT_EQ(load_text(kWithBlock).dns.extra_corefile, "a.example {\n\tcache\n}\n");
}

TEST(FileForms, line_ends_marks_and_document_markers_change_nothing) {
  for (const std::string& text :
       {replaced(kWithBlock, "\n", "\r\n"), replaced(kWithBlock, "\n", "\r"), "\xef\xbb\xbf" + kWithBlock,
        "---\n" + kWithBlock, "%YAML 1.2\n---\n" + kWithBlock, "# note\n---\n---\n" + kWithBlock, kWithBlock + "---\n",
        kWithBlock + "...\n", kWithBlock + "---\n# nothing\n", kWithBlock.substr(0, kWithBlock.size() - 1),
        replaced(kWithBlock, "Cluster\n", "Cluster\n\t\n\t# note\n"), replaced(kWithBlock, "kind: ", "kind:\t")}) {
    EXPECT_EQ(load_text(text), load_text(kWithBlock)) << text;
  }
}

TEST(FileForms, reads_utf16_of_either_order_with_or_without_a_mark) {
  const std::u16string text = std::u16string(kMinimal.begin(), kMinimal.end()) + u"  dns: {corefile: é😀}\r\n";
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(load_text(utf16(text, big_endian)).dns.corefile, "é😀");
    EXPECT_EQ(load_text(utf16(u"\ufeff" + text, big_endian)).dns.corefile, "é😀");
    EXPECT_THAT(only_finding({utf16(u"\ufeff" + text, big_endian) + "x"}), HasSubstr("not valid UTF-8 or UTF-16"));
  }
}

TEST(FileForms, refuses_half_a_utf16_pair_and_malformed_utf8) {
  const std::u16string start = std::u16string(kMinimal.begin(), kMinimal.end()) + u"# ";
  for (const std::u16string& half : {std::u16string{0xd83d}, {0xd83d, u'a'}, {0xde00, u'a'}})
    EXPECT_THAT(only_finding({utf16(start + half, false)}), HasSubstr("not valid UTF-8 or UTF-16"));
  // A lone tail, a cut character, an overlong one, a surrogate, and one beyond U+10FFFF.
  for (const char* bytes : {"\x80", "\xe2\x82", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"})
    EXPECT_THAT(only_finding({std::string(kMinimal) + "# " + bytes}), HasSubstr("not valid UTF-8 or UTF-16"));
}

TEST(FileForms, reads_json_with_tabs_and_every_escape) {
  const std::string json =
      "{\n\t\"apiVersion\":\"slipway\\/v1\",\n\t\"kind\"\n:\"Cluster\",\"metadata\":{\"name\":\"demo\"},\n"
      "\t\"spec\":{\"kubernetes\":{\"version\":\"1.34.3\"},\"api\":null,\"dns\":{\"corefile\":\"\\ud83d\\ude00\\\"\"},"
      "\n"
      "\t\t\"nodeGroups\":[{\"name\":\"control\",\"role\":\"controller\",\"count\":1}]}}";
  EXPECT_EQ(load_text(json), load_text(with("dns: {corefile: 😀\"}")));
  EXPECT_THAT(only_finding({replaced(json, "count", "cuont")}), StartsWith("a.yaml:6:55: unknown field \"cuont\""));
  EXPECT_THAT(only_finding({replaced(json, "null", "null,\"api\":{}")}), HasSubstr("duplicate key \"api\""));
}

TEST(FileForms, reads_the_escape_for_a_no_break_space_as_utf8) {
  EXPECT_EQ(load_text(with(R"(dns: {corefile: "é\_"})")).dns.corefile, "é\u00a0");
}

TEST(FileForms, own_keys_win_over_merged_ones_and_earlier_merges_over_later) {
  const Spec spec = load_text("x-a: &a {count: 2, labels: &l {tier: a}}\nx-b: &b {count: 9, name: b}\n" + kMinimal +
                              "    - {name: one, <<: [*a, *b]}\n    - {<<: *b, count: 4, labels: *l}\n");
  EXPECT_EQ(spec.node_groups[1], (NodeGroup{"one", Role::worker, 2, {}, {{"tier", "a"}}}));
  EXPECT_EQ(spec.node_groups[2], (NodeGroup{"b", Role::worker, 4, {}, {{"tier", "a"}}}));
}

TEST(FileForms, names_white_space_that_is_not_indentation) {
  expect_finding(kMinimal + "\tapi: {}\n", {"a.yaml:8:1:", "a tab"});
  expect_finding(kWithBlock + "  \tapi: {}\n", {"a.yaml:13:3:", "a tab"});
  expect_finding(kMinimal + "\u00a0 api: {}\n", {"a.yaml:8:1:", "no-break space"});
  expect_finding(with("api:\u00a0{}"), {"a.yaml:8:7:", "no-break space"});
}

TEST(FileForms, refuses_what_is_not_text) {
  expect_finding(with("# caf\xe9"), {"a.yaml:8:8:", "UTF-8"});
  expect_finding(with("# \0"s), {"a.yaml:8:5:", "NUL"});
  expect_finding(with("# \x1b"), {"a.yaml:8:5:", "U+001B"});
  expect_finding(with(R"(etcd: {extraArgs: {a: "\0"}})"), {"a.yaml:8:25:", "NUL"});
}

TEST(FileForms, refuses_anything_but_one_map) {
  for (const char* empty : {"", "\n", "# note\n", "---\n", "null"}) expect_finding(empty, {"a.yaml:1:1:", "empty"});
  expect_finding("- a\n", {"not a map"});
  expect_finding(kMinimal + "---\n" + kMinimal, {"a.yaml:8:1:", "second YAML document"});
  expect_finding("apiVersion: apps/v1\nkind: Deployment\nspec: {replicas: 1}\n", {"kind \"Deployment\""});
}

TEST(FileForms, names_the_cause_of_malformed_yaml) {
  expect_finding(with("dns:\n    corefile: \"open\n    domain: a"), {"a.yaml:9:15:", "never closed"});
  expect_finding(with("api: {extraSANs: [*.example.com]}"), {"a.yaml:8:", "quote text that starts with *"});
  expect_finding(with("api: {port: 1"), {"brackets"});
  expect_finding(with("api: {{ api }}"), {"a.yaml:8:", "template"});
  expect_finding(with("api: {<<: 1}"), {"merges only maps"});
  expect_finding(",", {"malformed YAML"});
}

TEST(FileForms, takes_standard_tags_and_refuses_others) {
  EXPECT_EQ(load_text(with("kubelet: {config: {a: !!str 1}}")).kubelet.config.json, R"({"a":"1"})");
  expect_finding(with("api: {port: !env PORT}"), {"a.yaml:8:15:", "tag \"!env\""});
}

TEST(FileForms, reports_a_repeated_key_and_draws_nothing_from_either_value) {
  expect_finding(with("api: {port: 2379}\n  api: {port: 1}"), {"a.yaml:9:3:", "duplicate key \"api\"", "line 8"});
}

}  // namespace
}  // namespace slipway::spec

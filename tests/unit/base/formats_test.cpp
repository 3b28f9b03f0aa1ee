#include "base/json.h"
#include "base/toml.h"
#include "base/yaml.h"
#include "support/errors.h"

namespace slipway {
namespace {

TEST(Yaml, any_string_comes_back_as_it_went) {
  for (const char* text :
       {"", "no", "1.30", "0644", "null", "~", "a: b", "a #b", "a:", " lead", "two\nlines", "two\nlines\n",
        "trailing\n\n", "  indented\nblock\n", "a\n\n  b\n", "tab\there\n", "- x", "é\"\\", "---"}) {
    const Json value = {{"first", text}, {"list", {text, {{text, text}}}}, {"last", text}};
    EXPECT_EQ(parse_yaml(to_yaml(value)).at(0), value) << text;
  }
}

TEST(Yaml, a_plain_scalar_is_a_number_only_if_that_keeps_its_text) {
  EXPECT_EQ(parse_yaml("[7, 0.5, 0644, 1.30, '7', true]").at(0), parse_json(R"([7, 0.5, "0644", "1.30", "7", true])"));
}

TEST(Json, a_missing_or_null_part_of_a_path_reads_as_empty) {
  const Json value = parse_json(R"({"status": {"conditions": null}})");
  EXPECT_TRUE(dig(value, "/status/conditions").empty());
  EXPECT_EQ(dig_text(value, "/status/conditions/type"), "");
}

TEST(Json, a_hostile_depth_is_refused) {
  EXPECT_THAT([] { parse_json(std::string(100000, '[')); }, Fails(ErrorKind::invalid, "nested"));
}

TEST(Toml, tables_merge_and_values_are_replaced) {
  EXPECT_EQ(merge_toml("[a.b]\nx = 1\ny = [1]", "[a.b]\ny = [2]"), merge_toml("[a.b]\nx = 1\ny = [2]", ""));
}

}  // namespace
}  // namespace slipway

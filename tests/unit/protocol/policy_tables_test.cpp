#include "adapters/protocol/policy_tables.h"

#include <gtest/gtest.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::protocol {
namespace {

TEST(PolicyTables, carry_rules_that_are_larger_than_a_config_map) {
  const std::string packed = random_bytes(size_t{2} << 20);
  RulesParts read;
  for (const auto& [name, part] : split_rules("workers-1", packed)) {
    EXPECT_LT(from_base64(part.base64).size(), size_t{1} << 20);
    EXPECT_EQ(join_rules(read), std::nullopt);
    read[name] = rules_part_of(config_map_of(name, part));
  }
  EXPECT_TRUE(join_rules(read) == packed);

  // The steward has written a shorter version, and has yet to delete the rest.
  read.begin()->second = split_rules("workers-1", "short").begin()->second;
  EXPECT_EQ(join_rules(read), "short");
}

TEST(PolicyTables, refuse_damaged_rules) {
  const policy::NodeRules rules{.pods = {{"shop/db", {.uid = "1", .ingress = "list"}}}};
  const std::string packed = pack_rules(rules);
  EXPECT_EQ(unpack_rules(packed).pods, rules.pods);
  EXPECT_THROW(unpack_rules(packed.substr(0, packed.size() / 2)), Error);
  EXPECT_THROW(unpack_rules(""), Error);
}

}  // namespace
}  // namespace slipway::protocol

#include "adapters/etcd/upkeep.h"

#include <gmock/gmock.h>

namespace slipway::etcd {
namespace {

constexpr int64_t kMegabyte = 1 << 20;
constexpr int64_t kQuota = 2048 * kMegabyte;

Usage taking(int64_t size, int64_t in_use) { return {.size = size * kMegabyte, .in_use = in_use * kMegabyte}; }

TEST(Defragmenting, is_left_alone_unless_it_frees_enough) {
  EXPECT_FALSE(needs_defragmenting(taking(90, 1), kQuota));
  EXPECT_FALSE(needs_defragmenting(taking(900, 500), kQuota));
  EXPECT_TRUE(needs_defragmenting(taking(900, 400), kQuota));
  EXPECT_TRUE(needs_defragmenting(taking(1800, 1300), kQuota));
}

TEST(Defragmenting, goes_in_turn_with_the_leader_last) {
  Usages members = {{"a", taking(900, 100)}, {"b", taking(900, 100)}, {"c", taking(900, 100)}};
  members["a"]->leads = true;
  EXPECT_EQ(place_in_line(members, "b", kQuota), 0);
  EXPECT_EQ(place_in_line(members, "c", kQuota), 1);
  EXPECT_EQ(place_in_line(members, "a", kQuota), 2);
  members["b"] = taking(100, 100);
  EXPECT_EQ(place_in_line(members, "b", kQuota), std::nullopt);
  EXPECT_EQ(place_in_line(members, "c", kQuota), 0);
}

TEST(Defragmenting, waits_for_a_silent_member_unless_writes_have_stopped_anyway) {
  Usages members = {{"a", taking(2048, 100)}, {"b", std::nullopt}, {"c", taking(100, 100)}};
  EXPECT_EQ(place_in_line(members, "a", kQuota), std::nullopt);
  members["a"]->alarm = true;
  EXPECT_EQ(place_in_line(members, "a", kQuota), 1);
  EXPECT_FALSE(has_room(members, kQuota));
  members["a"] = taking(100, 100);
  EXPECT_TRUE(has_room(members, kQuota));
}

}  // namespace
}  // namespace slipway::etcd

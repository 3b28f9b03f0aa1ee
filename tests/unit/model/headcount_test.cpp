#include <gmock/gmock.h>

#include "core/model/spec.h"

namespace slipway {
namespace {

using testing::ElementsAre;

std::vector<int> after_edit(const std::vector<int>& has, NodeGroup group) {
  group.name = "workers";
  Spec before{.node_groups = {{.name = "workers", .count = static_cast<int>(has.size())}}};
  if (has != resized({}, before.node_groups[0].count)) before.headcount.numbers["workers"] = has;
  Spec spec{.node_groups = {group}};
  settle_headcount(spec, before);
  return numbers_of(spec, group);
}

TEST(Headcount, a_gap_is_kept_until_the_group_grows_into_it) {
  EXPECT_THAT(after_edit({1, 3, 5}, {.count = 3}), ElementsAre(1, 3, 5));
  EXPECT_THAT(after_edit({1, 3, 5}, {.count = 2}), ElementsAre(1, 3));
  EXPECT_THAT(after_edit({1, 3, 5}, {.count = 4}), ElementsAre(1, 2, 3, 5));
}

TEST(Headcount, a_group_that_scales_keeps_its_nodes_within_its_bounds) {
  EXPECT_THAT(after_edit({1, 2, 3}, {.count = 1, .autoscale = {1, 5}}), ElementsAre(1, 2, 3));
  EXPECT_THAT(after_edit({1, 2, 3}, {.count = 1, .autoscale = {1, 2}}), ElementsAre(1, 2));
  EXPECT_THAT(after_edit({2}, {.count = 2, .autoscale = {2, 5}}), ElementsAre(1, 2));
}

}  // namespace
}  // namespace slipway

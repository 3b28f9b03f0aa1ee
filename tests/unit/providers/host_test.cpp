#include "providers/local/host.h"

#include <gtest/gtest.h>

namespace slipway::local {
namespace {

TEST(SharingEnvironment, LimitsNothingWhileEachMachineHasACore) {
  EXPECT_TRUE(sharing_environment(1, 1).empty());
  EXPECT_TRUE(sharing_environment(5, 5).empty());
  EXPECT_TRUE(sharing_environment(0, 2).empty());  // a machine whose settings do not say
}

TEST(SharingEnvironment, GivesEachProgramHalfOfACrowdedHostAndAtLeastOneCore) {
  EXPECT_EQ(sharing_environment(2, 1).at("GOMAXPROCS"), "1");
  EXPECT_EQ(sharing_environment(3, 2).at("GOMAXPROCS"), "1");
  EXPECT_EQ(sharing_environment(33, 16).at("GOMAXPROCS"), "8");
}

}  // namespace
}  // namespace slipway::local

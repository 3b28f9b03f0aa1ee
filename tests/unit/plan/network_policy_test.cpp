#include <gmock/gmock.h>

#include "core/plan/planner.h"
#include "support/clusters.h"

namespace slipway::plan {
namespace {

// A cluster from a release that ignored its one policy.
class IgnoredPolicy : public testing::Test {
 protected:
  IgnoredPolicy() { observed_.unenforced_policies = Strings{"shop/deny"}; }

  Plan plan(const PlanOptions& options) const { return make_plan({spec_, cluster_, observed_, options, {}, true}); }

  // The policies that the plan says will start to apply, if it has that step.
  std::optional<Strings> listed(const PlanOptions& options) const {
    const Plan made = plan(options);
    const auto step = std::ranges::find(made.steps, Action::enforce_policies, &Step::action);
    return step == made.steps.end() ? std::nullopt : std::optional(step->details);
  }

  void upgrade_agents() {
    for (auto& [name, node] : observed_.nodes) node.state.value().features = feature::kAll;
  }

 private:
  Spec spec_ = spec_with("{}");
  Cluster cluster_ = running_cluster(spec_);
  Observed observed_ = as_recorded(spec_, cluster_);
};

TEST_F(IgnoredPolicy, is_listed_by_the_plan_that_upgrades_the_agents) {
  EXPECT_EQ(listed({.upgrade_agents = true, .addons = true}), Strings{"shop/deny"});
}

TEST_F(IgnoredPolicy, waits_for_agents_that_can_enforce_it) {
  EXPECT_EQ(listed({.addons = true}), std::nullopt);
  EXPECT_THAT(plan({.addons = true}).warnings, testing::Contains(testing::HasSubstr("until --upgrade-agents")));
  upgrade_agents();
  EXPECT_EQ(listed({.addons = true}), Strings{"shop/deny"});
}

TEST_F(IgnoredPolicy, is_not_enforced_by_a_change_that_is_not_an_apply) {
  upgrade_agents();
  EXPECT_EQ(listed({}), std::nullopt);
  EXPECT_EQ(listed({.addons = true, .resizing = true}), std::nullopt);
}

}  // namespace
}  // namespace slipway::plan

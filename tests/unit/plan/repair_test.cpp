#include "core/plan/planner.h"
#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::plan {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Repairing : public testing::Test {
 protected:
  void start_with(int controllers) {
    spec = spec_with(fmt::format("{{nodeGroups: [{{name: control, count: {}}}]}}", controllers));
    cluster = running_cluster(spec);
    observed = as_recorded(spec, cluster);
  }

  void stop_member(const std::string& node) {
    std::erase_if(observed.etcd, [&](const EtcdView& view) {
      return std::ranges::find(view.members, true, &EtcdMember::healthy)->name == node;
    });
  }

  void damage_member(const std::string& node) {
    stop_member(node);
    observed.nodes.at(node).state->etcd_damage = "its WAL is damaged";
  }

  void lose_config(const std::string& node) {
    stop_member(node);
    observed.nodes.at(node).state = NodeState{.agent_version = std::string(slipway_version())};
  }

  Plan plan() const { return make_plan({spec, cluster, observed, options, {}, true}); }

  Strings steps() const {
    Strings names;
    for (const Step& step : plan().steps) names.push_back(fmt::format("{} {}", action_name(step.action), step.target));
    return names;
  }

  Spec spec = spec_with();
  Cluster cluster = running_cluster(spec);
  Observed observed = as_recorded(spec, cluster);
  PlanOptions options;
};

TEST_F(Repairing, a_lone_controller_that_lost_its_config_gets_all_of_it_at_once_and_founds_nothing) {
  start_with(1);
  lose_config("control-1");
  ASSERT_THAT(steps(), ElementsAre("configure-node control-1"));
  EXPECT_THAT(plan().steps[0].components, testing::IsSupersetOf({"etcd", "kube-apiserver", "kubelet"}));
  EXPECT_THAT(plan().blockers, IsEmpty());
}

TEST_F(Repairing, controllers_that_all_lost_their_configs_get_them_together) {
  for (const RosterEntry& node : cluster.controllers()) lose_config(node.name);
  const std::vector<Step> planned = plan().steps;
  ASSERT_EQ(planned.size(), 3U);
  EXPECT_EQ(planned.front().stage, planned.back().stage);
}

TEST_F(Repairing, a_damaged_member_leaves_and_joins_again) {
  damage_member("control-2");
  EXPECT_THAT(steps(), testing::IsSupersetOf({"update-apiserver control-2", "update-control-plane control-2"}));
  EXPECT_EQ(steps().at(0), "leave-etcd control-2");
  EXPECT_EQ(steps().at(1), "join-etcd control-2");
  EXPECT_THAT(plan().steps[0].reason, HasSubstr("its WAL is damaged"));
}

TEST_F(Repairing, a_member_that_is_only_down_or_that_still_serves_is_left) {
  observed.nodes.at("control-3").state->etcd_damage = "its WAL is damaged";
  stop_member("control-2");
  EXPECT_THAT(steps(), IsEmpty());
}

TEST_F(Repairing, no_member_is_made_again_without_the_others_quorum) {
  damage_member("control-2");
  damage_member("control-3");
  EXPECT_THAT(steps(), IsEmpty());
  EXPECT_THAT(plan().blockers, Contains(HasSubstr("slipway recover")));
  start_with(1);
  damage_member("control-1");
  EXPECT_THAT(steps(), IsEmpty());
  EXPECT_THAT(plan().blockers, ElementsAre(HasSubstr("slipway restore latest")));
}

TEST_F(Repairing, two_damaged_members_of_five_both_leave_before_either_joins) {
  start_with(5);
  damage_member("control-2");
  stop_member("control-4");
  EXPECT_THAT(steps(), IsEmpty());
  EXPECT_THAT(plan().warnings, ElementsAre(HasSubstr("once every other member is healthy")));
  damage_member("control-4");
  Strings first = steps();
  first.resize(4);
  EXPECT_THAT(
      first, ElementsAre("leave-etcd control-2", "leave-etcd control-4", "join-etcd control-2", "join-etcd control-4"));
}

TEST_F(Repairing, an_upgrade_does_not_begin_before_the_repair) {
  damage_member("control-2");
  spec = spec_with("{kubernetes: {version: 1.34.4}}");
  cluster.assets = cluster_from(spec).assets;
  EXPECT_THAT(plan().blockers, ElementsAre(HasSubstr("has to be repaired before an upgrade")));
}

}  // namespace
}  // namespace slipway::plan

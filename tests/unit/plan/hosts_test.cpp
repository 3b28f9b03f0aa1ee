#include "core/plan/planner.h"
#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::plan {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

// One controller, with these groups beside it.
Spec on_hosts(const std::string& groups) {
  return spec::load(
      {{"spec", "/",
        "{apiVersion: slipway/v1, kind: Cluster, metadata: {name: demo}, spec: {kubernetes: {version: 1.34.3}, "
        "nodeGroups: [{name: control, role: controller, hosts: [{name: a, address: a}]}, " +
            groups + "]}}"}},
      {});
}

class OnHosts : public testing::Test {
 protected:
  Strings steps(const std::string& groups) const {
    const Spec edited = on_hosts(groups);
    refuse_illegal_fields(spec, edited, cluster);
    Strings names;
    for (const Step& step : make_plan({edited, cluster, observed, {}, changes(spec, edited), edited == spec}).steps)
      names.push_back(fmt::format("{} {}", action_name(step.action), step.target));
    return names;
  }

  Spec spec = on_hosts("{name: workers, hosts: [{name: b, address: b}]}");
  Cluster cluster = running_cluster(spec);
  Observed observed = as_recorded(spec, cluster);
};

TEST_F(OnHosts, a_node_that_joined_stays_for_as_long_as_its_group_does) {
  EXPECT_THAT(steps("{name: workers}"), Contains("remove-node b"));
  cluster.roster.back().joined = true;
  observed = as_recorded(spec, cluster);
  EXPECT_EQ(steps("{name: workers}"), Strings{"record-spec demo"});
  EXPECT_THAT(steps("{name: others}"), Contains("remove-node b"));
}

TEST_F(OnHosts, a_node_does_not_change_its_group_in_place) {
  EXPECT_THAT([&] { steps("{name: others, hosts: [{name: b, address: b}]}"); },
              ThrowsMessage<Error>(HasSubstr("cannot move to group others")));
}

TEST_F(OnHosts, a_removed_node_is_not_adopted_again) {
  cluster.tombstones = {"old"};
  adopt(cluster, {{"c", "old"}, {"d", "new"}, {"b", "impostor"}});
  EXPECT_EQ(cluster.find_node("c"), nullptr);
  EXPECT_NE(cluster.find_node("d"), nullptr);
  EXPECT_EQ(cluster.find_node("b")->id, "id");
}

}  // namespace
}  // namespace slipway::plan

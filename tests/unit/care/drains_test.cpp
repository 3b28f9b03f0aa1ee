#include "core/care/drains.h"

#include <gmock/gmock.h>

namespace slipway::care {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A tainted controller, and three replicas of one CPU each on the first worker.
ClusterSnapshot three_replicas(const Strings& workers, const std::string& cpus = "4") {
  ClusterSnapshot snapshot;
  const auto add = [&](const std::string& name, const std::vector<Taint>& taints) {
    snapshot.nodes[name] = {name, {}, taints, {{"cpu", cpus}}, {{"Ready", "True"}}};
  };
  add("control-1", {{"control", "", "NoSchedule"}});
  for (const std::string& name : workers) add(name, {});
  for (const char* name : {"a", "b", "c"})
    snapshot.pods.push_back({"shop", name, workers.front(), {{"app", "web"}}, {{"cpu", 1}}, Json::object()});
  snapshot.budgets = {{"shop", "web", parse_json(R"({"matchLabels": {"app": "web"}})"), 1}};
  return snapshot;
}

TEST(Drains, pods_on_the_only_schedulable_node_have_nowhere_to_go_and_their_budget_stops_the_drain) {
  EXPECT_THAT(stranded_pods(three_replicas({"w1"}), {"control-1", "w1"}, {}),
              ElementsAre(HasSubstr("3 pods on w1 have nowhere to go when it is drained: shop/a, shop/b, shop/c; "
                                    "PodDisruptionBudget shop/web will therefore stop the drain")));
}

TEST(Drains, a_node_that_comes_back_is_room_and_one_that_is_removed_is_not) {
  EXPECT_THAT(stranded_pods(three_replicas({"w1", "w2"}), {"w1", "w2"}, {}), IsEmpty());
  EXPECT_THAT(stranded_pods(three_replicas({"w1", "w2"}), {"w1", "w2"}, {"w1", "w2"}),
              ElementsAre(HasSubstr("3 pods on w1")));
}

TEST(Drains, only_the_pods_that_do_not_fit_are_named_and_a_budget_may_allow_that_many) {
  EXPECT_THAT(
      stranded_pods(three_replicas({"w1", "w2"}, "2"), {"w1"}, {}),
      ElementsAre(HasSubstr("1 pod on w1 has nowhere to go when it is drained: shop/c; no replacement runs until")));
}

TEST(Drains, a_drained_node_is_no_domain_for_a_spread_that_honours_taints) {
  ClusterSnapshot snapshot = three_replicas({"w1", "w2"});
  for (auto& [name, node] : snapshot.nodes) node.labels["host"] = name;
  for (Pod& pod : snapshot.pods) {
    pod.spec = parse_json(R"({"topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "host",
        "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": "Honor", "labelSelector": {}}]})");
  }
  EXPECT_THAT(stranded_pods(snapshot, {"w1"}, {}), IsEmpty());
}

}  // namespace
}  // namespace slipway::care

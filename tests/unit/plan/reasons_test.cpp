#include <gmock/gmock.h>

#include "core/plan/planner.h"
#include "core/plan/summary.h"
#include "support/clusters.h"

namespace slipway::plan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kNoWorkers = "{nodeGroups: [{name: workers, count: 0}]}";

// From a cluster that runs one overlay to another. `meddle` may first change what its nodes run.
Plan plan_between(const std::string& from, const std::string& to, const std::function<void(Observed&)>& meddle = {}) {
  const Spec running = spec_with(from);
  const Spec edited = spec_with(to);
  Cluster cluster = running_cluster(running);
  Observed observed = as_recorded(running, cluster);
  if (meddle) meddle(observed);
  cluster.assets = cluster_from(edited).assets;
  return make_plan({edited, cluster, observed, {}, changes(running, edited), edited == running});
}

Step step_of(const Plan& plan, Action action, const std::string& target) {
  for (const Step& step : plan.steps) {
    if (step.action == action && step.target == target) return step;
  }
  ADD_FAILURE() << "there is no " << action_name(action) << " for " << target;
  return {};
}

Step kubelet_step(const std::string& from, const std::string& to) {
  return step_of(plan_between("{kubelet: " + from + "}", "{kubelet: " + to + "}"), Action::update_node, "workers-1");
}

TEST(Reasons, the_first_worker_shows_the_taint_that_each_controller_gets) {
  const Plan plan = plan_between(kNoWorkers, "{nodeGroups: [{name: workers, count: 1}]}");
  for (const char* node : {"control-1", "control-2", "control-3"}) {
    EXPECT_EQ(step_of(plan, Action::label_node, node).reason,
              "taint node-role.kubernetes.io/control-plane: (none) -> NoSchedule");
  }
  EXPECT_THAT(step_of(plan, Action::label_node, "workers-1").reason,
              HasSubstr("label slipway/group: (none) -> workers"));
  EXPECT_EQ(step_of(plan, Action::configure_node, "control-1").reason, "the roster gains workers-1");
  EXPECT_EQ(summary(plan), "add 1 node, reconfigure 3 nodes, change the labels or taints of 3 nodes");
}

TEST(Reasons, schedulable_lets_a_group_choose) {
  const Plan kept =
      plan_between(kNoWorkers, "{nodeGroups: [{name: control, schedulable: true}, {name: workers, count: 1}]}");
  EXPECT_EQ(std::ranges::count(kept.steps, Action::label_node, &Step::action), 1);
  const Plan swapped =
      plan_between("{}", "{nodeGroups: [{name: control, schedulable: true}, {name: workers, schedulable: false}]}");
  EXPECT_EQ(step_of(swapped, Action::label_node, "control-1").effect,
            "taint node-role.kubernetes.io/control-plane: NoSchedule -> (none)");
  EXPECT_EQ(step_of(swapped, Action::label_node, "workers-1").effect,
            "taint slipway/unschedulable: (none) -> NoSchedule");
}

TEST(Reasons, every_edit_is_listed_once_and_no_effect_repeats_it) {
  const Plan plan =
      plan_between("{}", "{kubelet: {extraArgs: {a: 1, b: 2, c: 3, d: 4, e: 5, f: 6}}, rollout: {drainTimeout: 1m}}");
  EXPECT_THAT(plan.edits, AllOf(testing::SizeIs(7), Contains("rollout.drainTimeout: 5m -> 1m")));
  const Step step = step_of(plan, Action::update_node, "workers-2");
  EXPECT_THAT(step.reason, AllOf(HasSubstr("extraArgs.a: (none) -> 1"), HasSubstr("extraArgs.f: (none) -> 6")));
  EXPECT_EQ(step.effect, "restart kubelet");
}

TEST(Reasons, what_no_edit_explains_is_given_with_its_values) {
  const Plan plan = plan_between("{}", "{}", [](Observed& observed) {
    observed.nodes["workers-1"].state->config->components.at(1).argv.emplace_back("--v=9");
    observed.nodes["workers-2"].state->config->sysctls["net/ipv4/ip_forward"] = "0";
  });
  EXPECT_EQ(step_of(plan, Action::update_node, "workers-1").reason, "kubelet --v: 9 -> (none): restart kubelet");
  EXPECT_EQ(step_of(plan, Action::configure_node, "workers-2").reason,
            "sysctl net/ipv4/ip_forward: 0 -> 1: no restart");
}

TEST(Reasons, the_core_objects_that_change_are_named) {
  const Plan plan = plan_between("{}", "{discovery: {services: [{name: db, localPort: 7000}]}}");
  EXPECT_THAT(step_of(plan, Action::apply_manifests, "demo").details,
              ElementsAre("+ ClusterRole slipway:discovery", "+ ClusterRoleBinding slipway:discovery"));
}

TEST(Reasons, a_files_content_is_never_shown) {
  const Plan plan = plan_between("{}", "{nodeGroups: [{name: workers, files: [{path: /etc/key, content: hunter2}]}]}");
  EXPECT_THAT(plan.edits, AllOf(Contains(HasSubstr("files[/etc/key].content")), Not(Contains(HasSubstr("hunter2")))));
}

TEST(Summary, counts_nodes_and_says_what_is_disrupted_and_blocked) {
  Plan plan = plan_between("{}", "{kubernetes: {version: 1.35.0}, nodeGroups: [{name: workers, count: 1}]}");
  plan.blockers = {"a host is down"};
  EXPECT_EQ(summary(plan),
            "remove 1 node, restart components on 4 nodes, reconfigure 3 nodes; pods are disrupted on 5 nodes; blocked "
            "by 1 error");
  EXPECT_EQ(summary({}), "no steps");
}

TEST(Disruption, a_resource_managers_policy_drains_and_deletes_its_checkpoint_in_both_directions) {
  const std::string pinned = "{config: {cpuManagerPolicy: static, reservedSystemCPUs: '0'}}";
  for (const Step& step : {kubelet_step("{}", pinned), kubelet_step(pinned, "{}"),
                           kubelet_step(pinned, "{config: {cpuManagerPolicy: static, reservedSystemCPUs: '1'}}")}) {
    EXPECT_TRUE(step.disruptive);
    EXPECT_EQ(step.effect, "restart kubelet, after a drain; delete /var/lib/kubelet/cpu_manager_state");
  }
  EXPECT_THAT(kubelet_step("{}", "{extraArgs: {memory-manager-policy: Static}}").effect,
              testing::EndsWith("delete /var/lib/kubelet/memory_manager_state"));
}

TEST(Disruption, cgroups_and_the_snapshotter_need_a_reboot_and_a_topology_policy_only_a_drain) {
  EXPECT_EQ(kubelet_step("{}", "{config: {cgroupDriver: systemd}}").effect,
            "restart kubelet, after a drain; reboot it");
  EXPECT_EQ(kubelet_step("{}", "{config: {topologyManagerPolicy: restricted}}").effect,
            "restart kubelet, after a drain");
  const Plan plan = plan_between(
      "{}", R"({containerd: {config: 'plugins."io.containerd.grpc.v1.cri".containerd.snapshotter = "native"'}})");
  EXPECT_EQ(step_of(plan, Action::update_node, "workers-1").effect, "restart containerd, after a drain; reboot it");
}

TEST(Disruption, other_settings_and_spelled_out_defaults_drain_nobody) {
  for (const char* edit : {"{config: {maxPods: 50}}", "{config: {kubeReserved: {cpu: 100m}}}",
                           "{config: {cpuManagerPolicy: none, cgroupsPerQOS: true}}"})
    EXPECT_FALSE(kubelet_step("{}", edit).disruptive) << edit;
  const Plan plan = plan_between("{}", "{containerd: {config: 'debug.level = \"warn\"'}}");
  EXPECT_FALSE(step_of(plan, Action::update_node, "workers-1").disruptive);
  EXPECT_THAT(plan.blockers, IsEmpty());
}

}  // namespace
}  // namespace slipway::plan

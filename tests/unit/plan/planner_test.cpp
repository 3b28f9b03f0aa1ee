#include "core/plan/planner.h"

#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::plan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Planning : public testing::Test {
 protected:
  Plan plan(const std::string& overlay) const {
    const Spec edited = spec_with(overlay);
    refuse_illegal_fields(spec, edited, cluster);
    Cluster projected = cluster;
    projected.assets = cluster_from(edited).assets;
    return make_plan({edited, projected, observed, options, changes(spec, edited), edited == spec});
  }

  // Less the checks beforehand.
  Strings steps(const std::string& overlay = "{}") const {
    Strings names;
    for (const Step& step : plan(overlay).steps) {
      if (step.action == Action::stage_assets) continue;
      names.push_back(fmt::format("{} {}{}", action_name(step.action), step.target, step.disruptive ? "!" : ""));
    }
    return names;
  }

  void start_from(const std::string& overlay) {
    spec = spec_with(overlay);
    cluster = running_cluster(spec);
    observed = as_recorded(spec, cluster);
  }

  void silence_last_controller() {
    observed.nodes["control-3"] = {observed.nodes["control-3"].machine, "timed out"};
    observed.etcd.pop_back();
  }

  Spec spec = spec_with();
  Cluster cluster = running_cluster(spec);
  Observed observed = as_recorded(spec, cluster);
  PlanOptions options;
};

TEST_F(Planning, a_cluster_that_matches_its_spec_needs_nothing) { EXPECT_EQ(steps(), Strings{}); }

TEST_F(Planning, a_store_that_is_older_than_a_node_blocks_everything) {
  observed.nodes["workers-1"].state->config->key_generation = 1;
  EXPECT_THAT(plan("{}").blockers, ElementsAre(HasSubstr("workers-1 has later keys than this store")));
}

TEST_F(Planning, a_node_that_missed_a_rotation_is_enrolled_again_unless_it_is_the_store_that_missed_it) {
  const auto distrust = [&](const std::string& name) {
    observed.nodes[name] = {.machine = observed.nodes[name].machine, .unreachable = "not trusted", .distrusted = true};
  };
  distrust("workers-1");
  EXPECT_THAT(steps(), ElementsAre("enroll-node workers-1"));
  for (const RosterEntry& node : cluster.controllers()) distrust(node.name);
  EXPECT_EQ(steps(), Strings{});
  EXPECT_EQ(plan("{}").blockers.size(), 4U);
}

TEST_F(Planning, a_node_moves_only_once_it_has_lost_its_address_and_has_just_one_other) {
  std::vector<Cidr>& addresses = observed.nodes["workers-1"].state->addresses;
  addresses = {{cluster.find_node("workers-1")->addresses[0], 24}, *Cidr::parse("172.29.0.77/24")};
  EXPECT_EQ(steps(), Strings{});
  addresses[0] = *Cidr::parse("172.29.0.78/24");
  EXPECT_THAT([&] { steps(); }, Fails(ErrorKind::invalid, "workers-1 no longer has the address"));
  addresses.pop_back();
  EXPECT_THAT(steps(), ElementsAre("move-node workers-1"));
}

TEST_F(Planning, a_new_cipher_is_a_rotation_that_needs_every_controller) {
  cluster.keys.cipher = Encryption::secretbox;
  const std::string edit = "{security: {encryption: aescbc}}";
  EXPECT_THAT(steps(edit), ElementsAre("rotate-keys demo"));
  silence_last_controller();
  options.skip = {"control-3"};
  EXPECT_THAT(steps(edit), Not(Contains("rotate-keys demo")));
  EXPECT_THAT(plan(edit).warnings, Contains(HasSubstr("needs every controller")));
}

TEST_F(Planning, an_apply_leaves_a_paused_rotation_as_it_is) {
  cluster.keys.rotation = {{subject::kAuthorities}, Phase::switched};
  EXPECT_EQ(steps(), Strings{});
  EXPECT_THAT(plan("{}").warnings, ElementsAre(HasSubstr("`slipway rotate ca` goes on with it")));
  options.rotating = true;
  EXPECT_THAT(steps(), ElementsAre("rotate-keys demo"));
}

TEST_F(Planning, many_nodes_are_rendered_just_as_one_is) {
  start_from("{network: {podCIDRs: [10.1.0.0/16]}}");
  for (const RosterEntry& node : cluster.roster)
    EXPECT_TRUE(observed.nodes[node.name].state->config == render::node_config(spec, cluster, node)) << node.name;
}

TEST_F(Planning, a_label_restarts_nothing_and_says_what_changed) {
  const std::string edit = "{nodeGroups: [{name: workers, labels: {tier: gold}}]}";
  EXPECT_THAT(steps(edit), ElementsAre("label-node workers-1", "label-node workers-2"));
  EXPECT_EQ(plan(edit).steps[0].reason, "nodeGroups[workers].labels.tier: (none) -> gold");
}

TEST_F(Planning, a_taint_and_a_san_restart_nothing) {
  for (const Step& step :
       plan("{api: {extraSANs: [a.test]}, nodeGroups: [{name: workers, taints: [{key: a, effect: NoSchedule}]}]}")
           .steps) {
    EXPECT_THAT(step.action, testing::AnyOf(Action::configure_node, Action::label_node));
    EXPECT_EQ(step.components, Strings{});
  }
}

TEST_F(Planning, an_apiserver_flag_restarts_apiservers_and_drains_nobody) {
  start_from("{apiServer: {extraArgs: {v: 1}}}");
  const std::string edit = "{apiServer: {extraArgs: {v: 2}}}";
  EXPECT_THAT(steps(edit),
              ElementsAre("update-apiserver control-1", "update-apiserver control-2", "update-apiserver control-3"));
  EXPECT_EQ(plan(edit).steps.back().reason, "apiServer.extraArgs.v: 1 -> 2: restart kube-apiserver");
}

TEST_F(Planning, the_etcd_leader_restarts_last) {
  EXPECT_THAT(steps("{etcd: {extraArgs: {a: b}}}"),
              ElementsAre("update-etcd control-2", "update-etcd control-3", "update-etcd control-1"));
}

TEST_F(Planning, a_minor_upgrade_follows_the_skew_policy_and_a_patch_drains_nobody) {
  std::vector<Action> order;
  for (const Step& step : plan("{kubernetes: {version: 1.35.0}}").steps) {
    if (order.empty() || order.back() != step.action) order.push_back(step.action);
    EXPECT_EQ(step.disruptive, step.action == Action::update_node);
  }
  using enum Action;
  EXPECT_THAT(order, ElementsAre(stage_assets, snapshot_etcd, update_apiserver, update_control_plane, update_node));
  EXPECT_THAT(steps("{kubernetes: {version: 1.34.4}}"),
              AllOf(Contains("update-node workers-1"), Not(Contains(HasSubstr("!")))));
}

TEST_F(Planning, a_surge_node_comes_before_the_drains_and_its_removal_needs_no_consent) {
  const Plan surged = plan("{kubernetes: {version: 1.35.0}, rollout: {maxUnavailable: 0, maxSurge: 1}}");
  Strings turns;
  for (const Step& step : surged.steps) {
    if (step.target.starts_with("workers") && step.action >= Action::update_node)
      turns.push_back(fmt::format("{} {}", action_name(step.action), step.target));
    EXPECT_FALSE(step.deletes_node());
  }
  EXPECT_THAT(turns, ElementsAre("update-node workers-3", "update-node workers-1", "update-node workers-2",
                                 "remove-node workers-3"));
}

TEST_F(Planning, hooks_run_in_upgrades_to_their_minor_alone) {
  const std::string hooks =
      "hooks: [{name: a, at: beforeControlPlane, toVersion: '1.35', run: [x]}, {name: b, at: afterFinish, run: [x]}]";
  EXPECT_THAT(steps("{" + hooks + "}"), ElementsAre("record-spec demo"));
  EXPECT_THAT(steps("{kubernetes: {version: 1.34.4}, " + hooks + "}"),
              AllOf(Contains("run-hook b"), Not(Contains("run-hook a"))));
  EXPECT_THAT(steps("{kubernetes: {version: 1.35.0}, " + hooks + "}"), Contains("run-hook a"));
}

TEST_F(Planning, an_unreachable_node_blocks_by_name_and_is_never_taken_for_an_empty_one) {
  silence_last_controller();
  EXPECT_EQ(steps(), Strings{});
  EXPECT_THAT(plan("{}").blockers, ElementsAre(HasSubstr("control-3 does not answer")));
  options.skip = {"control-3"};
  EXPECT_EQ(plan("{}").blockers, Strings{});
  EXPECT_THAT(steps("{kubernetes: {version: 1.35.0}}"),
              AllOf(Contains("update-apiserver control-2"), Not(Contains(HasSubstr("update-node")))));
}

TEST_F(Planning, with_a_controller_down_no_other_member_restarts) {
  silence_last_controller();
  EXPECT_THAT([&] { plan("{etcd: {extraArgs: {a: b}}}"); },
              Fails(ErrorKind::invalid, "1 of 3 etcd members healthy, and quorum needs 2"));
}

TEST_F(Planning, a_lost_controller_is_forgotten_before_its_successor_joins_and_never_without_quorum) {
  observed.nodes.erase("control-3");
  observed.etcd.pop_back();
  const Strings found = steps();
  EXPECT_EQ(found.front(), "forget-node control-3");
  EXPECT_THAT(found, AllOf(Contains("join-etcd control-3"), Not(Contains(HasSubstr("bootstrap")))));
  observed.etcd.clear();
  EXPECT_THAT([&] { steps(); }, Fails(ErrorKind::invalid, "no quorum"));
}

TEST_F(Planning, a_stray_machine_is_deleted_only_with_consent_and_never_if_it_is_in_the_cluster) {
  const IpAddress address = *IpAddress::parse("172.29.0.99");
  observed.nodes["other-1"].machine = {"other-1", {address}, true};
  EXPECT_TRUE(plan("{}").steps.at(0).deletes_node());
  EXPECT_EQ(plan("{}").blockers, Strings{});
  observed.etcd.front().members.push_back({.id = "unknown", .peer = Endpoint{address, 2380}});
  EXPECT_THAT(plan("{}").blockers, ElementsAre(HasSubstr("the store is out of date")));
}

TEST_F(Planning, a_resumed_upgrade_takes_no_second_snapshot) {
  const std::string edit = "{kubernetes: {version: 1.35.0}, etcd: {version: 3.5.26}}";
  EXPECT_THAT(steps(edit), Contains("snapshot-etcd control-1"));
  observed.nodes["control-1"].state->config->components.at(1).version = "1.35.0";
  EXPECT_THAT(steps(edit), Not(Contains(HasSubstr("snapshot"))));
}

TEST_F(Planning, new_tolerations_reach_coredns_before_any_drain) {
  const std::string taint = "taints: [{key: a, effect: NoSchedule}]";
  const Strings found = steps("{kubernetes: {version: 1.35.0}, nodeGroups: [{name: control, " + taint +
                              "}, {name: workers, " + taint + "}]}");
  EXPECT_LT(std::ranges::find(found, "apply-manifests demo"), std::ranges::find(found, "update-node control-1!"));
}

TEST_F(Planning, another_runc_is_tried_out_node_by_node) {
  cluster.assets->programs.push_back({"runc", {1, 2, 0}, "newer"});
  const Plan found = make_plan({spec, cluster, observed});
  EXPECT_EQ(std::ranges::count(found.steps, Action::update_node, &Step::action), 5);
  EXPECT_EQ(std::ranges::count(found.steps, Action::configure_node, &Step::action), 0);
}

TEST_F(Planning, refuses_illegal_changes) {
  const StringMap refusals = {{"{kubernetes: {version: 1.36.0}}", "one minor at a time"},
                              {"{kubernetes: {version: 1.33.4}}", "needs a restore"},
                              {"{kubernetes: {version: 1.34.1}}", "cannot go back"},
                              {"{etcd: {version: 3.6.0}}", "etcd cannot go from 3.5.16 to 3.6.0"},
                              {"{etcd: {version: 3.4.23}}", "needs a restore"},
                              {"{network: {podCIDRs: [10.1.0.0/16]}}", "spec.network.podCIDRs cannot change"},
                              {"{nodeGroups: [{name: workers, role: controller}]}", "nodeGroups[workers].role"}};
  for (const auto& refusal : refusals)
    EXPECT_THAT([&] { plan(refusal.first); }, Fails(ErrorKind::invalid, refusal.second));
}

TEST_F(Planning, a_named_file_changes_with_its_content_and_not_with_its_place) {
  Spec moved = spec;
  spec.security.audit.policy_file = {"/a/policy.yaml", "rules"};
  moved.security.audit.policy_file = {"/b/policy.yaml", "rules"};
  EXPECT_TRUE(changes(spec, moved).empty());
  moved.security.audit.policy_file->content = "other rules";
  EXPECT_EQ(changes(spec, moved).at(0).field, "security.audit.policyFile");
}

TEST_F(Planning, a_reason_shows_no_password) {
  const auto found = changes(spec, spec_with("{assets: {source: 'https://ann:hunter2@mirror.test/a'}}"));
  EXPECT_EQ(found.at(0).str(), "assets.source: (none) -> https://***@mirror.test/a");
}

}  // namespace
}  // namespace slipway::plan

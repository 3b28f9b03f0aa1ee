#include "plan/planner.h"

#include "plan/changes.h"
#include "render/manifests.h"
#include "render/node.h"
#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::plan {
namespace {

// A cluster that has been made, and is as its spec says.
class Planning : public testing::Test {
 protected:
  Planning() {
    cluster.etcd_members = {{"control-1", "a"}, {"control-2", "b"}, {"control-3", "c"}};
    cluster.manifests = render::manifests_digest(render::core_manifests(spec, cluster));
    cluster.created = true;
    for (const RosterEntry& node : cluster.roster) {
      observed.nodes[node.name] = {Machine{node.name, node.addresses, true}, "",
                                   render::node_config(spec, cluster, node)};
    }
  }

  Strings steps() const {
    Strings names;
    for (const Step& step : make_plan(spec, cluster, observed, "packages").steps) {
      names.push_back(std::string(action_name(step.action)) + " " + step.target);
    }
    return names;
  }

  Spec spec = spec_with();
  Cluster cluster = cluster_from(spec);
  Observed observed{true, render::api_backends(spec, cluster)};
};

TEST_F(Planning, a_cluster_that_matches_its_spec_needs_nothing) { EXPECT_EQ(steps(), Strings{}); }

TEST_F(Planning, every_step_of_a_new_cluster_follows_those_that_it_comes_after) {
  const Plan plan = make_plan(spec, {}, {}, "packages");
  EXPECT_EQ(plan.steps.size(), 6U + 3 * 5);
  for (auto step = plan.steps.begin(); step != plan.steps.end(); ++step) {
    for (const Action action : step->after) {
      EXPECT_EQ(std::ranges::count(step, plan.steps.end(), action, &Step::action), 0) << action_name(step->action);
    }
  }
}

TEST_F(Planning, a_stopped_machine_is_only_started) {
  observed.nodes["workers-1"].machine->running = false;
  observed.nodes["workers-1"].config.reset();
  EXPECT_EQ(steps(), Strings{"start-machine workers-1"});
}

TEST_F(Planning, an_unreachable_node_is_not_taken_for_an_empty_one) {
  observed.nodes["control-1"].config.reset();
  observed.nodes["control-1"].unreachable = "timed out";
  EXPECT_EQ(steps(), Strings{});
  EXPECT_THAT(make_plan(spec, cluster, observed, "").warnings, testing::ElementsAre(testing::HasSubstr("control-1")));
}

TEST_F(Planning, refuses_to_make_a_blank_machine_under_a_known_name) {
  observed.nodes.erase("control-1");
  EXPECT_THAT([&] { steps(); }, Fails(ErrorKind::invalid, "control-1 is gone"));
}

TEST_F(Planning, a_corrected_apiserver_flag_reconfigures_the_controllers_alone) {
  spec = spec_with("{apiServer: {extraArgs: {v: 2}}}");
  EXPECT_EQ(steps(), (Strings{"configure-node control-1", "configure-node control-2", "configure-node control-3"}));
}

TEST_F(Planning, settings_can_be_corrected_only_until_the_cluster_has_been_ready) {
  const Spec tuned = spec_with("{apiServer: {extraArgs: {v: 2}}}");
  EXPECT_THAT([&] { refuse_unsupported_change(spec, tuned, cluster); },
              Fails(ErrorKind::invalid, "spec.apiServer.extraArgs.v"));
  cluster.created = false;
  EXPECT_NO_THROW(refuse_unsupported_change(spec, tuned, cluster));
  EXPECT_THAT([&] { refuse_unsupported_change(spec, spec_with("{network: {podCIDRs: [10.1.0.0/16]}}"), cluster); },
              Fails(ErrorKind::invalid, "spec.network.podCIDRs"));
}

TEST_F(Planning, a_named_file_changes_with_its_content_and_not_with_its_place) {
  Spec moved = spec;
  spec.security.audit.policy_file = {"/a/policy.yaml", "rules"};
  moved.security.audit.policy_file = {"/b/policy.yaml", "rules"};
  EXPECT_EQ(changed_fields(spec, moved), Strings{});
  moved.security.audit.policy_file->content = "other rules";
  EXPECT_EQ(changed_fields(spec, moved), Strings{"spec.security.audit.policyFile"});
}

}  // namespace
}  // namespace slipway::plan

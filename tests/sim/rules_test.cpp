// The rules of change(): what an approval covers, what a restore holds off, and what a second run may discard.
#include <gmock/gmock.h>

#include "driver.h"

namespace slipway::sim {
namespace {

namespace intent = engine::intent;

class Rules : public testing::Test {
 protected:
  void make(int controllers, int workers, ProviderKind provider = ProviderKind::local) {
    spec = first_spec(controllers, workers, provider);
    finish(world, spec);
  }

  void TearDown() override { EXPECT_TRUE(world.violations.empty()) << story(world); }

  // It is refused, or declined, and neither the store nor anything else is touched.
  void expect_untouched(const Command& command, Result wanted = Result::refused) {
    EXPECT_EQ(run(world, command), wanted) << story(world);
    EXPECT_EQ(world.writes, 0);
  }

  Command restore_of(const std::string& backup, bool anew = false) {
    return {intent::Restore{.backup = backup, .anew = anew}};
  }

  std::string back_up() {
    std::string name = world.make_backup(backup_kind::kManual, world.record->revision);
    let_clients_write(world);
    return name;
  }

  // Kills it at the first step that finds the condition true.
  void kill_when(const Command& command, const std::function<bool()>& condition) {
    ASSERT_EQ(run(world, command, {.before_each_step = [&] { world.crashed |= condition(); }}), Result::crashed)
        << story(world);
    let_clients_write(world);
  }

  void kill_with_the_api_back(const Command& command) {
    const int64_t era = world.era;
    kill_when(command, [&] { return world.era != era && world.has_api(); });
  }

  Command apply_with_workers(int count, engine::Consent consent) {
    Spec edited = spec;
    edited.node_groups.back().count = count;
    return {intent::Apply{}, {edited}, std::move(consent)};
  }

  World world{1, {}};
  Spec spec;
};

TEST_F(Rules, an_approval_covers_only_the_nodes_that_it_names) {
  make(1, 2);
  expect_untouched(apply_with_workers(0, {.unattended = true}));
  expect_untouched(apply_with_workers(0, {.unattended = true, .named = {"node/workers-1"}}));
  EXPECT_EQ(run(world, apply_with_workers(0, {.unattended = true, .named = {"node/workers-1", "node/workers-2"}})),
            Result::done);
}

TEST_F(Rules, a_machine_that_appears_after_the_approval_is_not_deleted) {
  make(1, 1);
  const auto add_stray = [&] { world.hosts.try_emplace("workers-9", Host{*IpAddress::parse("10.0.0.99"), "its key"}); };
  EXPECT_EQ(run(world, apply_with_workers(0, Command{}.consent), {.before_each_step = add_stray}), Result::failed);
  EXPECT_TRUE(world.hosts.contains("workers-9"));
}

TEST_F(Rules, a_plan_that_is_declined_leases_and_wipes_no_host) {
  make(1, 0, ProviderKind::ssh);
  expect_untouched(apply_with_workers(3, {}), Result::failed);
}

TEST_F(Rules, a_node_with_a_volume_is_deleted_on_no_path_until_the_volume_is_named) {
  make(1, 1);
  world.volumes["data"] = "workers-1";
  Command fewer = apply_with_workers(0, Command{}.consent);
  Spec newer = spec;
  newer.node_groups.back().machine.image = "new";
  expect_untouched(fewer);
  expect_untouched({intent::Apply{}, {newer}});
  expect_untouched({intent::Resize{{"workers-1"}}, fewer.request});
  expect_untouched({intent::RemoveNode{"workers-1"}});
  expect_untouched({intent::ReplaceNode{"workers-1"}});
  world.hosts["workers-1"].cut_off = true;
  let_clients_write(world);
  expect_untouched({intent::RemoveNode{"workers-1", true}});
  expect_untouched({intent::Resize{{"workers-1"}}, fewer.request});
  expect_untouched(
      {intent::Repair{{task::kReplace, "workers", {"workers-1"}, world.record->find_node("workers-1")->id}}});
  mend_hosts(world);
  fewer.request.options.delete_volumes = {"data"};
  EXPECT_EQ(run(world, fewer), Result::done);
}

TEST_F(Rules, a_volume_that_comes_after_the_plan_keeps_its_node_in_service) {
  make(1, 1);
  EXPECT_EQ(run(world, apply_with_workers(0, Command{}.consent),
                {.before_each_step = [&] { world.volumes["late"] = "workers-1"; }}),
            Result::failed);
  EXPECT_FALSE(world.objects.at("workers-1").cordoned);
}

TEST_F(Rules, an_unfinished_restore_holds_every_other_change_off) {
  make(3, 1);
  kill_with_the_api_back(restore_of(back_up()));
  const Task task{task::kReboot, "workers", {"workers-1"}, world.record->find_node("workers-1")->id};
  for (const engine::Intent& other : std::vector<engine::Intent>{
           intent::Apply{}, intent::Rollback{1}, intent::Rotate{subject::kAll}, intent::Roll{{"true"}},
           intent::Reboot{"workers-1"}, intent::Drain{"workers-1"}, intent::Uncordon{"workers-1"},
           intent::RemoveNode{"workers-1"}, intent::ReplaceNode{"workers-1"}, intent::ResetHost{"workers-1"},
           intent::Repair{task}, intent::Autoscale{task}, intent::Resize{}}) {
    expect_untouched({other});
    EXPECT_THAT(world.trace.back(), testing::HasSubstr("did not finish"));
  }
}

TEST_F(Rules, a_second_run_only_finishes_a_restore_and_a_third_restores_anew) {
  make(1, 0);
  Command restore = restore_of(back_up());
  restore.request.message = "one";
  kill_with_the_api_back(restore);
  const int64_t era = world.era;
  restore.request.message = "two";
  ASSERT_EQ(run(world, restore), Result::done);
  EXPECT_EQ(world.era, era);
  EXPECT_THAT(world.record->history.back().earlier.at(0).message, testing::EndsWith("one"));
  ASSERT_EQ(run(world, restore), Result::done);
  EXPECT_FALSE(world.data.contains(era));
}

TEST_F(Rules, latest_stays_the_backup_that_it_stood_for) {
  make(1, 0);
  back_up();
  kill_with_the_api_back(restore_of("latest"));
  const int64_t era = world.era;
  back_up();
  ASSERT_EQ(run(world, restore_of("latest")), Result::done);
  EXPECT_EQ(world.era, era);
}

TEST_F(Rules, a_backup_whose_restore_was_abandoned_for_another_is_restored_anew) {
  make(1, 0);
  const std::string first = back_up();
  const std::string second = back_up();
  kill_with_the_api_back(restore_of(first));
  kill_when(restore_of(second), [&] { return world.record->finishing.has_value(); });
  ASSERT_EQ(run(world, restore_of(first)), Result::done);
  EXPECT_EQ(world.data.at(0), world.snapshots.at(first).writes.at(0));
}

TEST_F(Rules, a_restore_that_a_worker_has_missed_is_finished_by_the_same_command_with_no_loss) {
  make(3, 1, ProviderKind::ssh);
  Command restore = restore_of(back_up());
  restore.keeps_eras_after = world.era;
  run(world, restore, {.before_each_step = [&] { world.hosts["workers-1"].on &= !world.record->finishing; }});
  EXPECT_EQ(run(world, restore), Result::done);
  EXPECT_EQ(world.record->history.back().outcome, Outcome::partial);
  mend_hosts(world);
  EXPECT_EQ(run(world, restore), Result::done);
  EXPECT_FALSE(world.record->finishing);
}

TEST_F(Rules, no_other_change_makes_the_command_that_finishes_a_restore_restore_anew) {
  make(1, 1, ProviderKind::ssh);
  for (const Command& other : {Command{intent::ReplaceNode{"workers-1"}}, Command{intent::Apply{}, {spec}}}) {
    Command restore = restore_of(back_up());
    restore.request.options.skip = {"workers-1"};
    ASSERT_EQ(run(world, restore), Result::done) << story(world);
    const int64_t era = world.era;
    ASSERT_EQ(run(world, other), Result::done) << story(world);
    restore.request.options.skip.clear();
    ASSERT_EQ(run(world, restore), Result::done) << story(world);
    EXPECT_EQ(world.era, era);
    EXPECT_FALSE(world.record->finishing);
  }
}

TEST_F(Rules, a_start_gives_back_the_apiserver_that_an_interrupted_reboot_had_stopped) {
  make(3, 0);
  for (const Command& start : {Command{intent::Start{}}, Command{intent::Start{"control-1"}}}) {
    for (int call = 0; call < 200 && world.hosts.at("control-1").on; ++call) {
      finish(world, spec);
      run(world, Command{intent::Reboot{"control-1"}}, {.crash_at_call = call});
    }
    ASSERT_TRUE(!world.hosts.at("control-1").on && world.hosts.at("control-1").previous) << story(world);
    ASSERT_EQ(run(world, start), Result::done) << story(world);
    EXPECT_NE(world.hosts.at("control-1").config.value().find(component::kApiserver), nullptr);
  }
}

TEST_F(Rules, a_restore_resumes_without_a_minority_and_starts_over_without_a_majority_only_when_told) {
  make(3, 0, ProviderKind::ssh);
  const std::string backup = back_up();
  kill_with_the_api_back(restore_of(backup));
  const int64_t era = world.era;
  World other(2, world);
  other.clock.sleep(world.clock.now());

  world.hosts["control-3"].cut_off = true;
  EXPECT_EQ(run(world, restore_of(backup)), Result::done) << story(world);
  EXPECT_EQ(world.era, era);
  finish(world, spec);

  other.hosts["control-2"].cut_off = other.hosts["control-3"].cut_off = true;
  EXPECT_EQ(run(other, restore_of(backup)), Result::refused);
  EXPECT_EQ(run(other, restore_of(backup, true)), Result::done) << story(other);
  EXPECT_NE(other.era, era);
}

TEST_F(Rules, controllers_that_a_restore_skips_do_not_serve_the_old_data_beside_the_new) {
  make(3, 0);
  Command restore = restore_of(back_up());
  restore.request.options.skip = {"control-2", "control-3"};
  ASSERT_EQ(run(world, restore), Result::done);
  finish(world, spec);
}

TEST_F(Rules, quorum_that_is_lost_again_after_a_partial_recovery_is_recovered_again) {
  make(5, 0);
  for (const char* name : {"control-3", "control-4", "control-5"}) world.hosts[name].cut_off = true;
  Command recover{intent::Recover{"control-1"}};
  recover.request.options.skip = {"control-3", "control-4", "control-5"};
  ASSERT_EQ(run(world, recover), Result::done) << story(world);
  const int64_t era = world.era;
  world.hosts["control-2"].cut_off = true;
  ASSERT_EQ(run(world, recover), Result::done) << story(world);
  EXPECT_GT(world.era, era);
  EXPECT_TRUE(world.has_api());
}

TEST_F(Rules, an_unattended_rollback_discards_writes_only_if_it_is_told_to) {
  make(1, 0);
  spec.kubernetes.version = {1, 33, 4};
  finish(world, spec);
  expect_untouched({intent::Rollback{}, {}, {.unattended = true, .allow_delete = true}});
}

TEST_F(Rules, a_controller_is_not_rebooted_at_the_cost_of_quorum) {
  make(3, 0);
  world.hosts["control-2"].on = false;
  expect_untouched({intent::Reboot{"control-1"}});
  EXPECT_EQ(run(world, Command{intent::Reboot{"control-2"}}), Result::done);
}

TEST_F(Rules, a_roll_that_fails_resumes_with_that_node_and_both_runs_are_in_the_history) {
  make(1, 3);
  const Command roll{intent::Roll{{"patch"}}};
  const auto fail_third = [&] { world.hosts["workers-2"].cut_off = world.hosts["workers-1"].boots > 0; };
  ASSERT_EQ(run(world, roll, {.before_each_step = fail_third}), Result::failed);
  mend_hosts(world);
  ASSERT_EQ(run(world, roll), Result::done);
  for (const auto& [name, host] : world.hosts) EXPECT_EQ(host.boots, 1) << name;
  const std::vector<Attempt>& rolls = world.record->history.back().rolls;
  EXPECT_EQ(std::pair(rolls.at(0).outcome, rolls.at(1).outcome), std::pair(Outcome::failed, Outcome::applied));
}

}  // namespace
}  // namespace slipway::sim

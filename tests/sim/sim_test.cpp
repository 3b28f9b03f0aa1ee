// SEEDS=17 replays one seed and prints all that happened; SEEDS=1000-2000 runs others than the fixed set.
// STRIDE=7 crashes at every seventh write, and not at each.
#include <gmock/gmock.h>

#include "driver.h"

namespace slipway::sim {
namespace {

constexpr const char* kFixedSeeds = "1-120";

TEST(Seeds, nothing_is_ever_violated) {
  const char* chosen = std::getenv("SEEDS");
  const Strings range = split(chosen != nullptr ? chosen : kFixedSeeds, '-');
  for (int64_t seed = parse_integer(range.front()).value(); seed <= parse_integer(range.back()).value(); ++seed) {
    World world(seed, {});
    live(world);
    if (range.size() == 1) fmt::print("{}\n", join(world.trace, "\n"));
    ASSERT_TRUE(world.violations.empty()) << "SEEDS=" << seed << "\n" << story(world);
  }
}

TEST(Seeds, a_seed_replays_exactly) {
  World first(7, {});
  World second(7, {});
  live(first);
  live(second);
  EXPECT_GT(first.trace.size(), 100U);
  EXPECT_TRUE(first.trace == second.trace);
}

// Kills the change from one spec to the other at each write to the store or the journal in turn. Then it is finished,
// or `instead` is applied.
void crash_everywhere(const std::optional<Spec>& from, const Spec& to, const std::optional<Spec>& instead = {}) {
  World before(1, {});
  if (from) finish(before, *from);
  int write = 0;
  for (Result result = Result::crashed; result == Result::crashed; write += stride()) {
    World world(write, before);
    world.clock.sleep(before.clock.now());
    result = run(world, engine::Request{to}, {.crash_at_write = write});
    finish(world, instead.value_or(to));
    ASSERT_TRUE(world.violations.empty()) << "after a crash at write " << write << "\n" << story(world);
    ASSERT_THAT(result, testing::AnyOf(Result::crashed, Result::done));
  }
  EXPECT_GT(write, 10);
}

TEST(Creation, objects_that_a_starting_apiserver_refused_are_applied_once_it_is_ready) {
  World world(1, {});
  EXPECT_EQ(run(world, engine::Request{first_spec(1, 0)}, {.api_refuses_until_ready = true}), Result::done);
  EXPECT_TRUE(world.manifests.contains("Namespace//slipway-system"));
}

TEST(Crashes, of_a_creation) { crash_everywhere({}, first_spec(3, 1)); }
TEST(Crashes, of_a_lone_nodes_creation) { crash_everywhere({}, first_spec(1, 0)); }
TEST(Crashes, of_growth) { crash_everywhere(first_spec(1, 0), first_spec(3, 1)); }
TEST(Crashes, of_shrinking) { crash_everywhere(first_spec(3, 2), first_spec(1, 1)); }

TEST(Crashes, of_shrinking_that_is_then_called_off_leave_no_cordon) {
  Spec larger = first_spec(1, 2);
  Spec smaller = first_spec(1, 1);
  // A hook that is owed would bring the node's turn back by itself.
  larger.hooks = smaller.hooks = {};
  crash_everywhere(larger, smaller, larger);
}

TEST(Crashes, ctrl_c_at_any_call_of_a_first_join_leaves_quorum) {
  World before(1, {});
  finish(before, first_spec(1, 0));
  for (int call = 0; call < 1000; call += stride()) {
    World world(2, before);
    world.clock.sleep(before.clock.now());
    run(world, engine::Request{first_spec(3, 0)}, {.interrupt_at_call = call});
    ASSERT_TRUE(world.violations.empty()) << "after Ctrl-C at call " << call << "\n" << story(world);
    if (world.record->etcd_members.size() == 2) return;
  }
  FAIL() << "it never joined";
}

TEST(Crashes, of_the_other_apiservers_after_the_plan_hold_back_the_last) {
  Spec spec = first_spec(3, 0);
  World world(1, {});
  finish(world, spec);
  spec.api_server.extra_args["harmless"] = {"true"};
  const auto break_others = [&] {
    for (const char* name : {"control-2", "control-3"})
      world.hosts[name].processes[component::kApiserver].crashes = true;
  };
  const Result result = run(world, engine::Request{spec}, {.before_each_step = break_others});
  ASSERT_TRUE(world.violations.empty()) << story(world);
  EXPECT_EQ(result, Result::failed);
}

TEST(Crashes, of_replacing_the_only_controller) {
  Spec renamed = first_spec(1, 0);
  renamed.node_groups.front().name = "next";
  crash_everywhere(first_spec(1, 0), renamed);
}

Spec with_new_image(Spec spec) {
  for (NodeGroup& group : spec.node_groups) group.machine.image = "new";
  spec.rollout = {.max_unavailable = 0, .max_surge = 1};
  return spec;
}

TEST(Crashes, of_a_new_image) { crash_everywhere(first_spec(3, 1), with_new_image(first_spec(3, 1))); }
TEST(Crashes, of_a_new_image_for_the_only_node) {
  crash_everywhere(first_spec(1, 0), with_new_image(first_spec(1, 0)));
}

TEST(Replacing, never_leaves_fewer_members_or_workers_than_there_were) {
  World world(1, {});
  finish(world, first_spec(3, 2));
  size_t voters = 3;
  ptrdiff_t workers = 2;
  const auto count = [&] {
    voters = std::min(voters, world.voters());
    workers = std::min(workers, std::ranges::count_if(world.objects, [](const auto& node) {
                         return node.first.starts_with("workers") && node.second.state.ready && !node.second.cordoned;
                       }));
  };
  ASSERT_EQ(run(world, engine::Request{with_new_image(first_spec(3, 2))}, {.before_each_step = count}), Result::done);
  ASSERT_TRUE(world.violations.empty()) << story(world);
  EXPECT_EQ(voters, 3U);
  EXPECT_EQ(workers, 2);
  EXPECT_EQ(world.record->tombstones.size(), 5U + 2) << "each node once, and one spare of each role";
}

TEST(Crashes, of_a_change_of_cipher) {
  Spec other = first_spec(3, 0);
  other.security.encryption = Encryption::none;
  crash_everywhere(first_spec(3, 0), other);
}

TEST(Crashes, of_a_rotation_of_every_key) {
  const Spec spec = first_spec(3, 1);
  const Command rotation{engine::intent::Rotate{subject::kAll}};
  World before(1, {});
  finish(before, spec);
  int write = 0;
  for (Result result = Result::crashed; result == Result::crashed; write += stride()) {
    World world(write, before);
    world.clock.sleep(before.clock.now());
    result = run(world, rotation, {.crash_at_write = write});
    if (world.keys->generation < 4) {
      ASSERT_EQ(run(world, rotation), Result::done) << "after a crash at write " << write;
    }
    finish(world, spec);
    ASSERT_TRUE(world.violations.empty()) << "after a crash at write " << write << "\n" << story(world);
    ASSERT_EQ(world.keys->generation, 4);
    ASSERT_NE(world.record->authorities, before.record->authorities);
  }
  EXPECT_GT(write, 50);
}

TEST(Crashes, of_a_worker_keep_the_old_authority_until_it_is_back) {
  const Spec spec = first_spec(1, 1);
  const Command rotation{engine::intent::Rotate{subject::kAll}};
  World world(1, {});
  finish(world, spec);
  world.hosts["workers-1"].cut_off = true;
  EXPECT_EQ(run(world, rotation), Result::failed);
  EXPECT_EQ(world.keys->rotation.value().phase, Phase::switched);
  world.hosts["workers-1"].cut_off = false;
  EXPECT_EQ(run(world, rotation), Result::done);
  ASSERT_TRUE(world.violations.empty()) << story(world);
}

TEST(Crashes, of_an_upgrade_with_surge) {
  Spec newer = first_spec(3, 2);
  newer.kubernetes.version = {1, 33, 4};
  newer.etcd.version = {3, 5, 26};
  newer.rollout.max_surge = 1;
  crash_everywhere(first_spec(3, 2), newer);
}

}  // namespace
}  // namespace slipway::sim

// What every kind of store must guarantee of its lock.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "adapters/os/process.h"
#include "base/parallel.h"
#include "store/support.h"

namespace slipway::store {
namespace {

constexpr Duration kShortLease = 1200ms;

class Locking : public testing::TestWithParam<Kind> {
 protected:
  // Returns a process that has taken the lock and stopped. If it is continued, it exits 0 if `then` is refused.
  pid_t stopped_holder(Duration lease, const std::function<void(ClusterStore&)>& then) {
    const pid_t child = checked(::fork(), "fork");
    if (child == 0) {
      bool resumed = false;
      try {
        ClusterStore own(root, "demo", lease);
        own.lock("apply");
        ::raise(SIGSTOP);
        resumed = true;
        then(own);
      } catch (const Error& error) {
        ::_exit(resumed && error.kind() == ErrorKind::locked ? 0 : 2);
      }
      ::_exit(1);
    }
    int status = 0;
    ::waitpid(child, &status, WUNTRACED);
    if (!WIFSTOPPED(status)) throw Error(ErrorKind::failed, "the child did not get the lock");
    return child;
  }

  const TestStore place{GetParam()};
  const Location& root = place.location;
  ClusterStore store{root, "demo"};
  Cluster cluster = record_at(1);
};
INSTANTIATE_TEST_SUITE_P(, Locking, testing::Values(Kind::folder, Kind::bucket), testing::PrintToStringParamName());

TEST_P(Locking, a_second_writer_is_told_who_holds_the_lock_until_it_ends) {
  std::optional<ClusterStore> first(std::in_place, root, "demo");
  first->lock("apply");
  first->save(cluster);
  first->raise_fence_above(40);
  EXPECT_EQ(first->fence().epoch, 41);
  EXPECT_THAT(store.lock_holder().value(), testing::HasSubstr("`slipway apply`"));
  EXPECT_THAT([&] { store.lock("destroy"); }, Fails(ErrorKind::locked, "`slipway apply`"));
  EXPECT_EQ(store.fence().epoch, 0);
  first.reset();
  EXPECT_FALSE(store.lock_holder());
  store.lock("destroy");
  EXPECT_EQ(store.fence().epoch, 42);
}

TEST_P(Locking, a_writer_whose_lock_was_taken_can_change_nothing) {
  ClusterStore first(root, "demo", kShortLease);
  first.lock("apply");
  first.save(cluster);
  const Fence old = first.fence();
  ClusterStore second(root, "demo", kShortLease * 2);
  second.lock("unlock", Takeover::always);

  cluster = record_at(2);
  EXPECT_THAT([&] { first.fence(); }, Fails(ErrorKind::locked, "`slipway unlock`"));
  EXPECT_THAT([&] { first.save(cluster); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_THAT([&] { first.journal("begin", "a", "b"); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_THAT([&] { first.raise_fence_above(9); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_THAT([&] { first.erase(); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_EQ(second.cluster()->revision, 1);
  EXPECT_GT(second.fence().epoch, old.epoch);
}

TEST_P(Locking, of_many_who_ask_at_once_one_gets_the_lock) {
  // The first round is for a lock that has never been held. seaweedfs makes each loser wait a second or two.
  for (int round = 0; round < 2; ++round) {
    std::vector<std::unique_ptr<Objects>> rivals(GetParam() == Kind::folder ? 16 : 3);
    std::atomic<int> winners = 0;
    parallel_for(rivals.size(), [&](size_t i) {
      rivals.at(i) = open_objects(root, "demo");
      try {
        rivals.at(i)->lock("a test", Takeover::if_abandoned);
        ++winners;
        rivals.at(i)->write("kept.json", "{}");
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::locked) << error.what();
      }
    });
    EXPECT_EQ(winners, 1) << "in round " << round;
  }
}

TEST_P(Locking, an_idle_holder_keeps_the_lock_beyond_one_lease) {
  ClusterStore first(root, "demo", kShortLease);
  first.lock("apply");
  sleep_for(kShortLease + 200ms);
  EXPECT_THAT([&] { store.lock("destroy"); }, Fails(ErrorKind::locked, "`slipway apply`"));
}

TEST_P(Locking, a_holder_that_died_on_this_host_is_not_waited_for) {
  const pid_t holder = stopped_holder(kLease, {});
  EXPECT_THAT([&] { store.lock("apply"); }, Fails(ErrorKind::locked, fmt::format("pid {}", holder)));
  ::kill(holder, SIGKILL);
  os::wait_for_exit(holder);
  store.lock("apply");
  EXPECT_EQ(store.fence().epoch, 2);
}

TEST_P(Locking, a_holder_that_was_paused_past_its_lease_can_write_nothing) {
  fill(root);
  const pid_t holder = stopped_holder(kShortLease, [](ClusterStore& own) { own.save(keys_of("stale")); });
  EXPECT_TRUE(poll_until(20s, [&] { return !store.lock_holder(); }));
  EXPECT_NO_THROW(store.lock("apply"));
  ::kill(holder, SIGCONT);
  EXPECT_EQ(os::wait_for_exit(holder), 0);
  EXPECT_EQ(ClusterStore(root, "demo").keys()->encryption_key.reveal(), "ca-key");
}

}  // namespace
}  // namespace slipway::store

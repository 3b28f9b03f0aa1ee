#include "adapters/store/move.h"

#include "adapters/store/layout.h"
#include "store/support.h"

namespace slipway::store {
namespace {

using testing::HasSubstr;
using testing::Not;

StringMap contents(const Location& root) {
  StringMap files;
  const auto objects = open_objects(root, "demo");
  for (const std::string& file : objects->list()) files[file] = objects->read(file).value();
  return files;
}

bool is_in_use(const Location& root) {
  try {
    return ClusterStore(root, "demo").cluster().has_value();
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), HasSubstr(" mov"));
    return false;
  }
}

int64_t next_epoch(const Location& root) {
  const auto objects = open_objects(root, "demo");
  objects->lock("a test", Takeover::if_abandoned);
  return objects->fence().epoch;
}

// Returns whether it finished.
bool move_until_crash(const Location& from, const Location& to, int changes) {
  try {
    move_cluster("demo", *crashing(open_objects(from, "demo"), changes), from.in_full(),
                 *crashing(open_objects(to, "demo"), changes), to.in_full());
    return true;
  } catch (const Crash&) {
    return false;
  }
}

class Moving : public testing::TestWithParam<std::tuple<Kind, Kind>> {
 protected:
  const TestStore source{std::get<0>(GetParam())};
  const TestStore destination{std::get<1>(GetParam())};
  const Location& from = source.location;
  const Location& to = destination.location;
};
INSTANTIATE_TEST_SUITE_P(, Moving,
                         testing::Combine(testing::Values(Kind::folder, Kind::bucket),
                                          testing::Values(Kind::folder, Kind::bucket)));

TEST_P(Moving, everything_arrives_with_no_key_and_can_come_back_and_the_epoch_keeps_rising) {
  fill(from, "abc", quick_key("a passphrase"));
  const StringMap before = contents(from);
  for (int i = 0; i < 4; ++i) next_epoch(from);
  const int64_t first = next_epoch(from);

  move_cluster("demo", from, to);
  EXPECT_EQ(contents(to), before);
  EXPECT_THAT(source.raw_bytes(), Not(HasSubstr("secrets/")));
  const int64_t second = next_epoch(to);
  EXPECT_GT(second, first);

  move_cluster("demo", to, from);
  EXPECT_EQ(contents(from), before);
  EXPECT_GT(next_epoch(from), second);
}

TEST_P(Moving, whoever_uses_the_old_store_is_told_where_it_went_until_that_is_forgotten) {
  fill(from);
  move_cluster("demo", from, to);
  const auto is_told = Fails(ErrorKind::invalid, "has moved to the store " + to.in_full());
  EXPECT_THAT([&] { ClusterStore(from, "demo").cluster(); }, is_told);
  EXPECT_THAT([&] { fill(from, "second"); }, is_told);
  EXPECT_THAT([&] { refuse_if_any_moved(from); }, is_told);
  EXPECT_EQ(cluster_names(from), Strings{});

  forget_move("demo", from);
  fill(from, "second");
  const StringMap first = contents(to);
  const StringMap second = contents(from);
  EXPECT_THAT([&] { move_cluster("demo", from, to); }, Fails(ErrorKind::invalid, "already has another cluster"));
  EXPECT_THAT([&] { forget_move("demo", from); }, Fails(ErrorKind::invalid, "has no note"));
  EXPECT_TRUE(contents(to) == first && contents(from) == second);
}

TEST_P(Moving, after_a_crash_at_any_point_at_most_one_store_has_it_in_use_and_a_second_run_finishes) {
  const auto [source_kind, destination_kind] = GetParam();
  // The steps are the same for every pair, and buckets are slow.
  const int stride = source_kind == Kind::folder && destination_kind == Kind::folder ? 1 : 5;
  bool finished = false;
  int point = 0;
  for (; !finished && point < 50; point += stride) {
    const TestStore old(source_kind);
    const TestStore fresh(destination_kind);
    fill(old.location);
    const StringMap before = contents(old.location);
    finished = move_until_crash(old.location, fresh.location, point);
    if (is_in_use(fresh.location) && open_objects(old.location, "demo")->has(kRecord)) {
      EXPECT_THAT([&] { forget_move("demo", old.location); }, Fails(ErrorKind::invalid, "has arrived in"));
    }
    EXPECT_FALSE(is_in_use(old.location) && is_in_use(fresh.location)) << point;
    move_cluster("demo", old.location, fresh.location);
    EXPECT_EQ(contents(fresh.location), before) << point;
    EXPECT_EQ(open_objects(old.location, "demo")->list(), Strings{kMoveNote}) << point;
  }
  EXPECT_TRUE(finished && point > 15);
}

class MovingBetweenFolders : public testing::Test {
 protected:
  void SetUp() override { fill(from); }

  const TestStore source{Kind::folder};
  const TestStore destination{Kind::folder};
  const Location& from = source.location;
  const Location& to = destination.location;
};

TEST_F(MovingBetweenFolders, it_waits_for_neither_lock_and_refuses_the_same_store) {
  EXPECT_THAT([&] { move_cluster("demo", from, Location(*from.folder() / ".")); }, Fails(ErrorKind::invalid, "--to"));
  for (const Location* root : {&from, &to}) {
    ClusterStore busy(*root, "demo");
    busy.lock("apply");
    EXPECT_THAT([&] { move_cluster("demo", from, to); }, Fails(ErrorKind::locked, root->str()));
  }
  EXPECT_TRUE(is_in_use(from));
}

TEST_F(MovingBetweenFolders, what_changed_after_an_interrupted_copy_is_what_arrives) {
  ASSERT_FALSE(move_until_crash(from, to, 8));
  {
    ClusterStore store(from, "demo");
    store.lock("secret remove");
    store.remove_secret("password");
  }
  const StringMap changed = contents(from);
  move_cluster("demo", from, to);
  EXPECT_EQ(contents(to), changed);
}

TEST_F(MovingBetweenFolders, the_source_stays_when_the_destination_is_lost_half_way) {
  const StringMap before = contents(from);
  ASSERT_FALSE(move_until_crash(from, to, std::ssize(before) + 3));
  EXPECT_EQ(half_moved_clusters(from), Strings{"demo"});
  os::remove_tree(*to.folder() / "clusters");
  EXPECT_THAT([&] { move_cluster("demo", from, to); }, Fails(ErrorKind::invalid, "does not have it"));
  forget_move("demo", from);
  EXPECT_EQ(contents(from), before);
}

TEST_F(MovingBetweenFolders, a_destination_inside_the_source_is_not_removed_with_it) {
  const StringMap before = contents(from);
  const Location inside(*from.folder() / "clusters/demo");
  move_cluster("demo", from, inside);
  EXPECT_EQ(contents(inside), before);
}

}  // namespace
}  // namespace slipway::store

#include "store/cluster_store.h"

#include "base/parallel.h"
#include "support/clusters.h"
#include "support/errors.h"

namespace slipway::store {
namespace {

class Storing : public testing::Test {
 protected:
  os::TempDir root;
  ClusterStore store{Location(root.path()), "demo"};
  const os::Path record = root.path() / "clusters/demo/cluster.json";
  const Spec spec = spec_with();
};

TEST_F(Storing, what_was_saved_is_read_back) {
  const Cluster cluster = cluster_from(spec);
  store.lock("apply");
  store.save(cluster);
  store.save(1, spec);
  EXPECT_TRUE(store.cluster()->roster == cluster.roster && store.cluster()->assets == cluster.assets);
  EXPECT_TRUE(store.spec(1) == spec);
  EXPECT_EQ(cluster_names(Location(root.path())), Strings{"demo"});
}

TEST_F(Storing, a_second_writer_is_told_who_holds_the_lock_until_it_ends) {
  std::optional<ClusterStore> first(std::in_place, Location(root.path()), "demo");
  first->lock("apply");
  EXPECT_THAT([&] { store.lock("destroy"); }, Fails(ErrorKind::locked, "`slipway apply`"));
  first.reset();
  EXPECT_NO_THROW(store.lock("destroy"));
}

TEST_F(Storing, a_writer_whose_lock_was_taken_can_change_nothing) {
  Cluster cluster = cluster_from(spec);
  store.lock("apply");
  store.save(cluster);
  const Fence old = store.fence();
  ClusterStore second(Location(root.path()), "demo");
  second.lock("unlock", Takeover::always);

  cluster.revision = 2;
  EXPECT_THAT([&] { store.save(cluster); }, Fails(ErrorKind::locked, "`slipway unlock`"));
  EXPECT_THAT([&] { store.journal("begin", "a", "b"); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_THAT([&] { store.raise_fence_above(9); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_THAT([&] { store.erase(); }, Fails(ErrorKind::locked, "lost"));
  EXPECT_EQ(second.cluster()->revision, 1);
  EXPECT_GT(second.fence().epoch, old.epoch);
}

TEST_F(Storing, of_many_who_ask_at_once_one_gets_the_lock) {
  std::array<std::optional<Lock>, 16> locks;
  parallel_for(locks.size(), [&](size_t i) {
    try {
      locks.at(i).emplace(root.path() / "locks", "a test", Takeover::if_abandoned);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::locked) << error.what();
    }
  });
  EXPECT_EQ(std::ranges::count_if(locks, [](const auto& lock) { return lock.has_value(); }), 1);
}

TEST_F(Storing, a_damaged_record_is_an_error_and_never_an_absent_cluster) {
  for (const char* text :
       {"", "{\"format\": 1, \"content\": {\"ros", "{}", R"({"format": 1, "content": {"roster": 7}})",
        R"({"format": 1, "content": {"name": "demo", "id": "../.."}})"}) {
    os::write_file(record, text);
    EXPECT_THAT([&] { store.cluster(); }, Fails(ErrorKind::failed, "cluster.json is damaged")) << text;
  }
}

TEST_F(Storing, keys_are_never_overwritten_without_a_copy) {
  store.lock("apply");
  store.save(ClusterKeys{.encryption_key = Secret("first")});
  store.save(ClusterKeys{.encryption_key = Secret("second")});
  const os::Path secrets = record.parent_path() / "secrets";
  EXPECT_THAT(os::read_file(secrets / os::list_directory(secrets).front()), testing::HasSubstr("first"));
  EXPECT_EQ(store.keys()->encryption_key.reveal(), "second");
}

}  // namespace
}  // namespace slipway::store

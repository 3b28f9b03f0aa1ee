// What every kind of store must do with a cluster's files.
#include "adapters/store/layout.h"
#include "base/encoding.h"
#include "base/parallel.h"
#include "core/spec/load.h"
#include "store/support.h"

namespace slipway::store {
namespace {

using testing::HasSubstr;
using testing::Not;

class Storing : public testing::TestWithParam<Kind> {
 protected:
  std::unique_ptr<Objects> files() const { return open_objects(root, "demo"); }

  const TestStore place{GetParam()};
  const Location& root = place.location;
  ClusterStore store{root, "demo"};
};
INSTANTIATE_TEST_SUITE_P(, Storing, testing::Values(Kind::folder, Kind::bucket), testing::PrintToStringParamName());

TEST_P(Storing, what_was_saved_is_read_back_by_its_writer_and_by_others) {
  EXPECT_FALSE(store.cluster() || store.keys() || store.observer());
  EXPECT_EQ(cluster_names(root), Strings{});
  const Spec spec = spec::load(
      {{"spec", "/",
        "{apiVersion: slipway/v1, kind: Cluster, metadata: {name: demo}, spec: {kubernetes: {version: 1.34.3}, "
        "nodeGroups: [{name: control, role: controller, count: 3}]}}"}},
      {});
  Cluster cluster = record_at(1);
  cluster.roster = {{"control-1", "id", "control", Role::controller, {IpAddress::loopback()}, "key"}};
  store.lock("apply");
  store.save(cluster);
  store.save(1, spec);
  store.save(Access{{"certificate", Secret("key")}, {"certificate", Secret("key")}});
  ClusterStore other(root, "demo");
  for (ClusterStore* reader : {&store, &other}) {
    EXPECT_TRUE(reader->cluster()->roster == cluster.roster && reader->cluster()->assets == cluster.assets);
    EXPECT_TRUE(reader->spec(1) == spec);
    EXPECT_EQ(reader->observer()->agents.certificate, "certificate");
    EXPECT_THAT([&] { reader->spec(2); }, Fails(ErrorKind::failed, "revisions/2.json is missing"));
  }
  EXPECT_EQ(cluster_names(root), Strings{"demo"});
}

TEST_P(Storing, a_reader_always_finds_the_record_that_a_writer_keeps_replacing) {
  Cluster cluster = record_at(1);
  store.lock("apply");
  store.save(cluster);
  parallel_for(2, [&](size_t role) {
    ClusterStore reader(root, "demo");
    int last = 0;
    for (int i = 1; i <= 30; ++i) {
      if (role == 0) {
        cluster = record_at(i);
        store.save(cluster);
      } else {
        const int seen = reader.cluster().value().revision;
        EXPECT_GE(seen, std::exchange(last, seen));
      }
    }
  });
}

TEST_P(Storing, a_damaged_record_is_an_error_and_never_an_absent_cluster) {
  const auto objects = files();
  objects->lock("a test", Takeover::if_abandoned);
  for (const char* text :
       {"", "{\"format\": 1, \"content\": {\"ros", "{}", R"({"format": 1, "content": {"roster": 7}})",
        R"({"format": 1, "content": {"name": "demo", "id": "../.."}})"}) {
    objects->write(kRecord, text);
    EXPECT_THAT([&] { store.cluster(); }, Fails(ErrorKind::failed, "cluster.json is damaged")) << text;
  }
}

TEST_P(Storing, keys_are_never_overwritten_without_a_copy_nor_dropped_for_want_of_a_record) {
  {
    ClusterStore writer(root, "demo");
    writer.lock("apply");
    writer.save(keys_of("first-key"));
    writer.save(keys_of("second-key"));
  }
  EXPECT_THAT(place.raw_bytes(), HasSubstr("first-key"));
  EXPECT_EQ(store.keys()->encryption_key.reveal(), "second-key");
}

TEST_P(Storing, the_journal_keeps_every_line_from_many_threads_in_each_ones_order) {
  store.lock("apply");
  parallel_for(8, [&](size_t thread) {
    for (int i = 0; i < 15; ++i)
      store.journal(std::to_string(i), std::string(300, 'a'), fmt::format("node-{}", thread));
  });
  const Strings lines = split(trim(files()->read(kJournal).value()), '\n');
  ASSERT_EQ(lines.size(), 120U);
  int next = 0;
  for (const std::string& line : lines) {
    if (!contains(line, "node-3")) continue;
    EXPECT_THAT(line, HasSubstr(fmt::format("\"event\":\"{}\"", next++)));
  }
  EXPECT_EQ(next, 15);
}

TEST_P(Storing, a_secret_outlasts_a_first_apply_that_fails) {
  const std::string bytes("a\0\xff\n", 4);
  for (const char* purpose : {"secret set", "apply"}) {
    ClusterStore writer(root, "demo");
    writer.lock(purpose);
    contains(purpose, "secret") ? writer.set_secret("token", Secret(bytes)) : writer.journal("fail", "a", "b");
  }
  EXPECT_EQ(store.secret("token").reveal(), bytes);
  EXPECT_EQ(cluster_names(root), Strings{});
}

TEST_P(Storing, a_secrets_stamp_changes_with_it_and_its_old_value_goes) {
  store.lock("secret set");
  store.set_secret("token", Secret("old value"));
  store.set_secret("token-2", Secret("other"));
  const StringMap before = store.secret_stamps();
  store.set_secret("token", Secret("new value"));
  EXPECT_NE(store.secret_stamps().at("token"), before.at("token"));
  EXPECT_EQ(store.secret_stamps().at("token-2"), before.at("token-2"));
  EXPECT_THAT(place.raw_bytes(), Not(HasSubstr(to_base64("old value"))));

  store.remove_secret("token");
  EXPECT_THAT([&] { store.secret("token"); }, Fails(ErrorKind::invalid, "has no secret token"));
  EXPECT_THAT(place.raw_bytes(), Not(HasSubstr(to_base64("new value"))));
  EXPECT_EQ(store.secret("token-2").reveal(), "other");
}

TEST_P(Storing, erasing_leaves_no_file_and_frees_the_name) {
  fill(root);
  {
    ClusterStore destroyer(root, "demo");
    destroyer.lock("destroy");
    destroyer.erase();
  }
  EXPECT_EQ(files()->list(), Strings{});
  EXPECT_THAT(place.raw_bytes(), Not(testing::AnyOf(HasSubstr("secrets/"), HasSubstr("create-keys"))));
  EXPECT_FALSE(root.folder() && os::exists(*root.folder() / "clusters/demo"));
  fill(root, "another");
  EXPECT_EQ(store.cluster()->id, "another");
}

TEST_P(Storing, a_cluster_that_never_came_to_be_leaves_no_file) {
  {
    ClusterStore failed(root, "demo");
    failed.lock("apply");
    failed.journal("fail", "fetch-assets", "demo");
  }
  EXPECT_EQ(files()->list(), Strings{});
}

}  // namespace
}  // namespace slipway::store

#include "adapters/store/invariants.h"
#include "adapters/store/layout.h"
#include "support.h"

namespace slipway::store {
namespace {

using testing::HasSubstr;

Cluster ready_cluster() {
  Cluster cluster = record_at(1);
  cluster.created = true;
  cluster.site.emplace();
  cluster.roster = {{"control-1", "id", "control", Role::controller, {IpAddress::loopback()}, "key"}};
  cluster.etcd_members = {{"control-1", "1"}};
  return cluster;
}

TEST(Invariants, each_broken_one_is_named) {
  EXPECT_EQ(broken_invariant(ready_cluster()), "");
  const std::map<std::string, void (*)(Cluster&)> edits = {
      {"history is empty", [](Cluster& cluster) { cluster.history.clear(); }},
      {"history ends at 1", [](Cluster& cluster) { cluster.revision = 2; }},
      {"no assets", [](Cluster& cluster) { cluster.assets.reset(); }},
      {"no controller", [](Cluster& cluster) { cluster.roster.clear(); }},
      {"an address", [](Cluster& cluster) { cluster.roster[0].addresses.clear(); }},
      {"no site", [](Cluster& cluster) { cluster.site.reset(); }},
      {"no member", [](Cluster& cluster) { cluster.etcd_members.clear(); }},
      {"etcd CA", [](Cluster& cluster) { cluster.authorities.erase("etcd"); }}};
  for (const auto& [said, edit] : edits) {
    Cluster cluster = ready_cluster();
    edit(cluster);
    EXPECT_THAT(broken_invariant(cluster), HasSubstr(said));
  }
}

TEST(Invariants, a_cluster_that_is_half_made_or_half_restored_or_built_elsewhere_needs_no_node) {
  Cluster cluster = record_at(1);
  EXPECT_EQ(broken_invariant(cluster), "");
  cluster.created = true;
  cluster.rescue.emplace();
  EXPECT_EQ(broken_invariant(cluster), "");
  cluster.rescue.reset();
  cluster.existing.emplace();
  EXPECT_EQ(broken_invariant(cluster), "");
}

TEST(Damage, damaged_keys_of_an_encrypted_store_are_kept_sealed_when_they_are_replaced) {
  const TestStore place(Kind::folder);
  fill(place.location, "abc", quick_key("a passphrase"));
  const os::Path folder = place.location.folder().value() / "clusters/demo";
  os::write_file(folder / kKeys, "half of a private key");
  ClusterStore store(place.location, "demo");
  store.use_key(quick_key("a passphrase"));
  EXPECT_THAT([&] { store.keys(); }, Fails(ErrorKind::failed, "keys.json is damaged"));
  store.overlook_damage();
  EXPECT_THAT(store.damaged_files(), testing::Contains(kKeys));
  store.lock("state recover");
  store.save(keys_of("new"));
  EXPECT_THAT(os::list_directory(folder / "secrets"), testing::Contains(HasSubstr("keys.json.damaged-")));
  EXPECT_THAT(place.raw_bytes(), testing::Not(HasSubstr("half of a private key")));
}

TEST(Damage, the_index_of_secrets_is_made_again_from_their_files) {
  const TestStore place(Kind::folder);
  fill(place.location);
  ClusterStore store(place.location, "demo");
  const StringMap stamps = store.secret_stamps();
  os::write_file(place.location.folder().value() / "clusters/demo" / kSecretIndex, "");
  store.overlook_damage();
  store.lock("state recover");
  store.rebuild_secret_index();
  EXPECT_EQ(store.secret_stamps(), stamps);
  EXPECT_EQ(store.secret("password").reveal(), "hunter2");
}

}  // namespace
}  // namespace slipway::store

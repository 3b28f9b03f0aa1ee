#include <gmock/gmock.h>

#include "adapters/store/cluster_store.h"
#include "adapters/store/layout.h"
#include "adapters/store/objects.h"
#include "core/spec/starter.h"
#include "core/spec/withheld.h"
#include "store/support.h"

namespace slipway::store {
namespace {

class SecretPartsOfASpec : public testing::TestWithParam<Kind> {
 protected:
  SecretPartsOfASpec() {
    spec_.dns.extra_corefile = "tsig { secret a hunter2 }";
    record_.manifests = {R"({"kind":"ConfigMap","data":{"Corefile":"secret a hunter2"}})"};
  }

  void store_all(const std::optional<StoreKey>& key) const {
    ClusterStore store(place_.location, "demo");
    if (key) store.use_key(*key);
    store.lock("apply");
    store.save(1, spec_);
    store.save(keys_of("ca-key"));
    store.save(record_);
  }

  void expect_whole_with(const std::optional<StoreKey>& key) const {
    ClusterStore store(place_.location, "demo");
    if (key) store.use_key(*key);
    EXPECT_TRUE(store.spec(1) == spec_);
    EXPECT_EQ(store.cluster().value().manifests, record_.manifests);
    EXPECT_FALSE(store.has_withheld());
    EXPECT_EQ(store.damaged_files(), Strings{});
  }

  const TestStore place_{GetParam()};
  const StoreKey key_ = quick_key("the first key");
  Spec spec_ = spec::local_spec("demo", 1, 0, "1.34.3", true);
  Cluster record_ = record_at(1);
};
INSTANTIATE_TEST_SUITE_P(, SecretPartsOfASpec, testing::Values(Kind::folder, Kind::bucket),
                         testing::PrintToStringParamName());

TEST_P(SecretPartsOfASpec, are_in_no_file_and_read_as_placeholders_without_the_key) {
  store_all(key_);
  EXPECT_FALSE(contains(place_.raw_bytes(), "hunter2"));
  expect_whole_with(key_);

  ClusterStore keyless(place_.location, "demo");
  EXPECT_TRUE(keyless.spec(1) == spec::withheld(spec_));
  EXPECT_TRUE(keyless.has_withheld());
  keyless.assume_secrets_of(spec_);
  EXPECT_TRUE(keyless.spec(1) == spec_);
}

TEST_P(SecretPartsOfASpec, that_were_stored_whole_follow_encryption_a_new_key_and_decryption) {
  store_all(std::nullopt);
  ASSERT_TRUE(contains(place_.raw_bytes(), "hunter2"));
  ClusterStore store(place_.location, "demo");
  store.lock("state encrypt");
  for (const StoreKey& key : {key_, quick_key("the second key")}) {
    store.encrypt(key);
    EXPECT_FALSE(contains(place_.raw_bytes(), "hunter2"));
    expect_whole_with(key);
  }
  store.decrypt();
  expect_whole_with(std::nullopt);
}

TEST_P(SecretPartsOfASpec, do_not_stop_a_destroy_that_was_cut_short_or_whose_keyring_was_given_up) {
  for (const Strings& gone : {Strings{kKeyring}, Strings{kKeys, kKeyring, sealed_revision_file(1)}}) {
    store_all(key_);
    {
      const auto objects = open_objects(place_.location, "demo");
      objects->lock("test", Takeover::if_abandoned);
      objects->remove(gone);
    }
    ClusterStore store(place_.location, "demo");
    store.lock("destroy");
    EXPECT_TRUE(store.spec(store.cluster().value().revision) == spec::withheld(spec_));
    EXPECT_FALSE(store.has_spec(1));
    store.erase();
  }
}

}  // namespace
}  // namespace slipway::store

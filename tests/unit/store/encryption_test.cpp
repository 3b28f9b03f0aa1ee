#include "adapters/pki/cipher.h"
#include "adapters/store/layout.h"
#include "adapters/store/vault.h"
#include "base/encoding.h"
#include "store/support.h"

namespace slipway::store {
namespace {

using testing::HasSubstr;

const StoreKey kFirst = quick_key("the first key");
const StoreKey kSecond = quick_key("the second key");

bool shows_secrets(const TestStore& place) {
  const std::string bytes = place.raw_bytes();
  return contains(bytes, "ca-key") || contains(bytes, to_base64("hunter2"));
}

bool opens(const Location& root, const std::optional<StoreKey>& key) {
  ClusterStore store(root, "demo");
  if (key) store.use_key(*key);
  try {
    return store.keys().value().encryption_key.reveal() == "ca-key" && store.secret("password").reveal() == "hunter2";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::denied) << error.what();
    return false;
  }
}

class Encrypting : public testing::TestWithParam<Kind> {
 protected:
  const TestStore place{GetParam()};
  const Location& root = place.location;
  ClusterStore store{root, "demo"};
};
INSTANTIATE_TEST_SUITE_P(, Encrypting, testing::Values(Kind::folder, Kind::bucket), testing::PrintToStringParamName());

TEST_P(Encrypting, a_new_cluster_is_encrypted_when_a_key_is_set_and_the_rest_needs_none) {
  fill(root, "abc", kFirst);
  EXPECT_FALSE(shows_secrets(place));
  EXPECT_TRUE(opens(root, kFirst));
  EXPECT_EQ(store.cluster()->id, "abc");
  EXPECT_TRUE(store.secret_stamps().contains("password"));
}

TEST_P(Encrypting, secrets_that_were_set_without_a_key_are_encrypted_by_a_first_apply_that_has_one) {
  store.lock("secret set");
  store.set_secret("password", Secret("hunter2"));
  store.use_key(kFirst);
  store.save(keys_of("ca-key"));
  EXPECT_FALSE(shows_secrets(place));
  EXPECT_TRUE(opens(root, kFirst));
}

TEST_P(Encrypting, a_missing_or_wrong_key_is_found_before_anything_is_written) {
  fill(root, "abc", kFirst);
  const std::string before = place.raw_bytes();
  EXPECT_THAT([&] { store.lock("apply"); }, Fails(ErrorKind::denied, "are encrypted, and no key is set"));
  EXPECT_THAT([&] { store.keys(); }, Fails(ErrorKind::denied, "no key is set"));
  store.use_key(kSecond);
  EXPECT_THAT([&] { store.lock("apply"); }, Fails(ErrorKind::denied, "is the wrong key"));
  EXPECT_EQ(place.raw_bytes(), before);
}

TEST_P(Encrypting, it_can_be_turned_on_changed_and_turned_off) {
  fill(root);
  store.lock("state encrypt");
  store.encrypt(kFirst);
  EXPECT_FALSE(shows_secrets(place));
  store.encrypt(kSecond);
  EXPECT_FALSE(opens(root, kFirst));
  EXPECT_TRUE(opens(root, kSecond));
  store.decrypt();
  EXPECT_TRUE(opens(root, std::nullopt));
  EXPECT_THAT(place.raw_bytes(), HasSubstr("older-ca-key"));
}

TEST(Encryption, after_a_crash_at_any_point_one_key_opens_everything_and_a_second_run_finishes) {
  using Key = std::optional<StoreKey>;
  for (const auto& [from, to] : std::vector<std::pair<Key, Key>>{{{}, kFirst}, {kFirst, kSecond}, {kFirst, {}}}) {
    bool finished = false;
    int point = 0;
    for (; !finished && point < 20; ++point) {
      const TestStore place(Kind::folder);
      fill(place.location, "abc", from);
      const auto run = [&, &from = from, &to = to](int changes) {
        const auto objects = crashing(open_objects(place.location, "demo"), changes);
        Vault vault(*objects, "demo");
        vault.use_key(to && (!from || vault.is_opened_by(*to)) ? *to : *from);
        objects->lock("a test", Takeover::if_abandoned);
        to ? vault.encrypt(*to) : vault.decrypt();
      };
      try {
        run(point);
        finished = true;
      } catch (const Crash&) {
        EXPECT_TRUE(opens(place.location, from) || opens(place.location, to)) << point;
        run(100);
      }
      EXPECT_TRUE(opens(place.location, to)) << point;
      EXPECT_EQ(shows_secrets(place), !to) << point;
    }
    EXPECT_TRUE(finished && point > 4);
  }
}

TEST(Encryption, damage_is_an_error_and_never_leads_to_new_keys) {
  const TestStore place(Kind::folder);
  fill(place.location, "abc", kFirst);
  const os::Path folder = *place.location.folder() / "clusters/demo";
  ClusterStore store(place.location, "demo");
  store.use_key(kFirst);
  store.lock("apply");
  const std::string sealed = os::read_file(folder / kKeys);

  // Sealed with the same key, but as another file.
  os::write_file(folder / kKeys, os::read_file(folder / value_file("password", store.secret_stamps().at("password"))));
  EXPECT_THAT([&] { store.keys(); }, Fails(ErrorKind::failed, "keys.json cannot be decrypted"));
  os::write_file(folder / kKeys, R"({"format": 3, "content": {}})");
  EXPECT_THAT([&] { store.keys(); }, Fails(ErrorKind::invalid, "format 3"));

  os::write_file(folder / kKeys, sealed);
  os::remove_tree(folder / kKeyring);
  EXPECT_THAT([&] { store.save(keys_of("new")); }, Fails(ErrorKind::failed, "has lost secrets/encryption.json"));
  EXPECT_THAT([&] { store.encrypt(kFirst); }, Fails(ErrorKind::failed, "has lost"));
  EXPECT_EQ(os::read_file(folder / kKeys), sealed);
}

TEST(Encryption, the_key_comes_from_one_variable_that_is_not_empty) {
  const os::TempDir folder;
  const os::Path file = folder.path() / "key";
  EXPECT_FALSE(key_from_environment());
  {
    const Variable empty("SLIPWAY_PASSPHRASE", "");
    EXPECT_THAT([] { key_from_environment(); }, Fails(ErrorKind::invalid, "SLIPWAY_PASSPHRASE is set, but empty"));
  }
  const Variable named("SLIPWAY_KEY_FILE", file.c_str());
  EXPECT_THAT([] { key_from_environment(); }, Fails(ErrorKind::invalid, "cannot be read: No such file"));
  os::write_file(file, "short\r\n");
  EXPECT_EQ(key_from_environment()->text.reveal(), "short");
  EXPECT_THAT([&] { ClusterStore(Location(folder.path()), "new").lock("apply"); },
              Fails(ErrorKind::invalid, "shorter"));
  const Variable both("SLIPWAY_PASSPHRASE", "a passphrase");
  EXPECT_THAT([] { key_from_environment(); }, Fails(ErrorKind::invalid, "both"));
}

// The third vector of RFC 7914, section 12. Stored keyrings depend on r and p.
TEST(Encryption, keys_are_derived_with_scrypt) {
  EXPECT_EQ(to_hex(pki::derive_key(Secret("pleaseletmein"), "SodiumChloride", 14).reveal()),
            "7023bdcb3afd7348461c06cd81fd38ebfda8fbba904f8e3ea9b543f6545da1f2");
}

}  // namespace
}  // namespace slipway::store

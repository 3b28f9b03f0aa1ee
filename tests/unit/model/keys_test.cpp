#include "core/model/keys.h"

#include <gmock/gmock.h>

namespace slipway {
namespace {

using testing::ElementsAre;

ClusterKeys keys_of(const std::string& mark) {
  ClusterKeys keys{.service_account_key = Secret("signer " + mark), .encryption_key = Secret("cipher " + mark)};
  keys.authorities[authority::kKubernetes] = {"-----BEGIN " + mark + "\n", Secret("key " + mark), "bridge " + mark};
  choose_cipher(keys, Encryption::secretbox);
  return keys;
}

Strings ciphers(const ClusterKeys& keys) {
  Strings secrets;
  for (const EncryptionKey& key : keys.encryption) secrets.push_back(key.secret.reveal());
  return secrets;
}

Strings trusted(const ClusterKeys& keys) { return certificates_in(bundles_of(keys).at(authority::kKubernetes)); }

TEST(Rotation, accepts_the_new_before_it_uses_them_and_the_old_until_afterwards) {
  ClusterKeys keys = keys_of("old");
  begin_rotation(keys, {subject::kAll}, keys_of("new"));
  EXPECT_THAT(trusted(keys), ElementsAre("-----BEGIN old\n", "-----BEGIN new\n"));
  EXPECT_THAT(ciphers(keys), ElementsAre("cipher old", "cipher new"));
  EXPECT_NE(keys.encryption[0].name, keys.encryption[1].name);
  EXPECT_EQ(keys.service_account_key.reveal(), "signer old");

  advance_rotation(keys);
  EXPECT_THAT(trusted(keys), ElementsAre("-----BEGIN new\n", "-----BEGIN old\n"));
  EXPECT_THAT(ciphers(keys), ElementsAre("cipher new", "cipher old"));
  EXPECT_EQ(keys.service_account_key.reveal(), "signer new");
  EXPECT_EQ(keys.other_service_account_key.reveal(), "signer old");
  EXPECT_EQ(keys.certificate_serial, 1);

  advance_rotation(keys);
  EXPECT_THAT(trusted(keys), ElementsAre("-----BEGIN new\n"));
  EXPECT_THAT(ciphers(keys), ElementsAre("cipher new"));
  EXPECT_EQ(keys.other_service_account_key.reveal(), "");
  EXPECT_EQ(keys.authorities.at(authority::kKubernetes).bridge, "");
  EXPECT_TRUE(keys.rotation);

  advance_rotation(keys);
  EXPECT_FALSE(keys.rotation);
}

TEST(Rotation, of_one_subject_changes_no_other) {
  ClusterKeys keys = keys_of("old");
  const KeyFacts before = facts_of(keys);
  begin_rotation(keys, {{subject::kServiceAccount}}, keys_of("new"));
  for (int phase = 0; phase < 3; ++phase) advance_rotation(keys);
  EXPECT_THAT(trusted(keys), ElementsAre("-----BEGIN old\n"));
  EXPECT_EQ(facts_of(keys).encryption_stamp, before.encryption_stamp);
  EXPECT_NE(facts_of(keys).signer_stamp, before.signer_stamp);
}

TEST(Restoring, adds_a_backups_key_once_and_never_writes_with_it) {
  ClusterKeys keys = keys_of("now");
  keep_reading(keys, keys_of("then"));
  keep_reading(keys, keys_of("then"));
  keep_reading(keys, keys_of("now"));
  EXPECT_THAT(ciphers(keys), ElementsAre("cipher now", "cipher then"));
}

}  // namespace
}  // namespace slipway

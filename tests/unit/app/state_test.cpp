#include "app/state/state_changes.h"
#include "app/state/state_input.h"
#include "app/stored_cluster.h"

namespace slipway::app {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class State : public StoredCluster {
 protected:
  State() { save_cluster(spec_with()); }

  // As a command does it, with a store of its own.
  void run(void (*change)(store::ClusterStore&, const std::string&)) const {
    store::ClusterStore store(root_, "demo");
    change(store, "demo");
  }
  static std::string password_in(const store::Location& root) {
    return store::ClusterStore(root, "demo").secret("password").reveal();
  }
  bool is_encrypted() const { return store::ClusterStore(root_, "demo").is_encrypted(); }
  std::string secret_from(const std::string& bytes) const {
    os::write_file(folder_.path() / "value", bytes);
    return read_secret_value("token", folder_.path() / "value").reveal();
  }

  store::Location other_{folder_.path() / "other"};
};

TEST_F(State, is_not_encrypted_with_a_missing_or_short_key) {
  EXPECT_THAT([&] { run(encrypt_state); }, Fails(ErrorKind::invalid, "the key to encrypt with is not set"));
  const Variable key("SLIPWAY_PASSPHRASE", "short");
  EXPECT_THAT([&] { run(encrypt_state); }, Fails(ErrorKind::invalid, "8 bytes"));
  EXPECT_FALSE(is_encrypted());
}

TEST_F(State, has_no_key_to_change_until_it_is_encrypted) {
  const Variable key("SLIPWAY_NEW_PASSPHRASE", "the second key");
  EXPECT_THAT([&] { run(rekey_state); }, Fails(ErrorKind::invalid, "is not encrypted"));
  EXPECT_FALSE(is_encrypted());
}

TEST_F(State, keeps_its_secrets_through_encrypting_a_repeated_change_of_key_and_decrypting) {
  {
    const Variable key("SLIPWAY_PASSPHRASE", "the first key");
    const Variable next("SLIPWAY_NEW_PASSPHRASE", "the second key");
    run(encrypt_state);
    run(rekey_state);
    run(rekey_state);
    EXPECT_THAT([&] { password_in(root_); }, testing::ThrowsMessage<Error>(testing::HasSubstr("wrong key")));
  }
  {
    const Variable key("SLIPWAY_PASSPHRASE", "the second key");
    run(decrypt_state);
  }
  EXPECT_EQ(password_in(root_), "hunter2");
}

TEST_F(State, a_move_takes_the_only_cluster_and_a_second_says_where_it_went) {
  EXPECT_EQ(move_state(root_, "", other_), "demo");
  EXPECT_EQ(password_in(other_), "hunter2");
  EXPECT_THAT(store::cluster_names(root_), IsEmpty());
  EXPECT_THAT([&] { move_state(root_, "", other_); }, testing::ThrowsMessage<Error>(testing::HasSubstr(other_.str())));
}

TEST_F(State, a_move_never_guesses_among_several_clusters) {
  Spec second = spec_with();
  second.name = "second";
  save_cluster(second);
  EXPECT_THAT([&] { move_state(root_, "", other_); }, Fails(ErrorKind::invalid, "several clusters"));
  EXPECT_EQ(move_state(root_, "second", other_), "second");
  EXPECT_THAT(store::cluster_names(root_), ElementsAre("demo"));
}

TEST_F(State, plain_secrets_are_not_moved_to_a_bucket_by_someone_who_has_set_a_key) {
  const Variable key("SLIPWAY_PASSPHRASE", "the first key");
  const store::Location bucket(store::BucketAddress{"state", "", "us-east-1", "http://127.0.0.1:1"});
  EXPECT_THAT([&] { move_state(root_, "demo", bucket); }, Fails(ErrorKind::invalid, "a move does not encrypt it"));
  EXPECT_THAT(store::cluster_names(root_), ElementsAre("demo"));
}

TEST_F(State, the_limit_on_a_secret_counts_what_is_kept_of_it) {
  const std::string largest(kLargestSecret, 'x');
  EXPECT_TRUE(secret_from("\xEF\xBB\xBF" + largest + "\r\n") == largest);
  EXPECT_THAT([&] { secret_from(largest + "x"); }, Fails(ErrorKind::invalid, "over the limit"));
  EXPECT_THAT([&] { secret_from("\xEF\xBB\xBF\r\n"); }, Fails(ErrorKind::invalid, "is empty"));
  EXPECT_THAT([] { read_secret_value("token", "/dev/zero"); }, Fails(ErrorKind::invalid, "over the limit"));
}

}  // namespace
}  // namespace slipway::app

#include "app/workspace/store_copy.h"

#include "adapters/os/process.h"
#include "adapters/pki/age.h"
#include "app/backups/key_file.h"
#include "app/stored_cluster.h"
#include "base/encoding.h"
#include "core/codec/codec.h"
#include "support/variable.h"

namespace slipway::app {
namespace {

using testing::ElementsAre;
using testing::Key;

class CopyOfTheStore : public StoredCluster {
 protected:
  CopyOfTheStore() {
    save_cluster(spec_with("{backup: {to: 's3://backups/demo?region=here', credentials: {secret: password}}}"));
    store_.lock("test");
    empty_.lock("test");
  }
  StoreCopy copy() { return copy_of(store_, cluster_, keys_); }

  store::ClusterStore store_{root_, "demo"};
  store::ClusterStore empty_{store::Location(folder_.path() / "empty"), "demo"};
};

TEST_F(CopyOfTheStore, shows_a_controller_neither_the_operators_keys_nor_the_backup_key) {
  keys_.other_authorities[authority::kOperators] = pki::new_authority("the next operators");
  const StoreCopy made = copy();
  EXPECT_FALSE(made.keys.authorities.contains(authority::kOperators));
  EXPECT_TRUE(made.keys.other_authorities.empty());
  EXPECT_FALSE(contains(encode_stored(made) + from_base64(made.sealed_keys), keys_.backup_key.reveal()));
  EXPECT_FALSE(contains(from_base64(made.sealed_keys), "PRIVATE KEY"));
  EXPECT_TRUE(encode_stored(unsealed_keys(made, keys_.backup_key)) == encode_stored(keys_));
}

TEST_F(CopyOfTheStore, gives_every_key_to_the_private_half_of_one_of_authorizedKeys) {
  const os::Path file = folder_.path() / "id";
  os::run_checked({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "a passphrase", "-f", file}}, 1min);
  const os::Path askpass = folder_.path() / "askpass";
  os::write_file(askpass, "#!/bin/sh\necho a passphrase\n", 0700);
  const std::string provider = fmt::format(
      "{{region: a, zones: [b], access: {{ssh: [192.0.2.1]}}, machine: {{type: c, image: d/e}}, authorizedKeys: "
      "['{}']}}",
      trim(os::read_file(file.native() + ".pub")));
  store_.save(cluster_.revision, spec_with("{provider: {aws: " + provider + "}}"));
  const Variable program("SSH_ASKPASS", askpass.c_str());
  const Variable always("SSH_ASKPASS_REQUIRE", "force");
  EXPECT_TRUE(encode_stored(unsealed_keys(copy(), read_backup_key(file))) == encode_stored(keys_));
}

TEST_F(CopyOfTheStore, refuses_another_backup_key) {
  EXPECT_THAT([&] { unsealed_keys(copy(), pki::new_age_key()); }, Fails(ErrorKind::invalid, "not the backup key"));
}

TEST_F(CopyOfTheStore, holds_the_latest_revision_and_the_last_good_one) {
  for (const Outcome outcome : {Outcome::applied, Outcome::failed, Outcome::failed}) {
    const int number = ++cluster_.revision;
    store_.save(number, spec_with(fmt::format("{{dns: {{domain: r{}.test}}}}", number)));
    cluster_.history.push_back({.number = number, .outcome = outcome, .assets = {std::to_string(number)}});
  }
  const StoreCopy made = copy();
  EXPECT_THAT(made.specs, ElementsAre(Key("2"), Key("4")));
  EXPECT_EQ(spec_in(made, 2).dns.domain, "r2.test");
  EXPECT_EQ(assets_in(made, 4).source, "4");
  EXPECT_THAT([&] { spec_in(made, 3); }, Fails(ErrorKind::invalid, "revision 3"));
  EXPECT_THAT([&] { assets_in(made, 1); }, Fails(ErrorKind::invalid, "revision 1"));
}

TEST_F(CopyOfTheStore, holds_only_the_secrets_that_a_spec_names) {
  store_.set_secret("unused", Secret("private"));
  EXPECT_THAT(copy().secrets, ElementsAre(Key("password")));
}

TEST_F(CopyOfTheStore, puts_a_secret_back_under_its_old_stamp_and_never_over_a_newer_value) {
  cluster_.secret_stamps = store_.secret_stamps();
  const StoreCopy made = copy();
  put_secrets_back(empty_, made);
  EXPECT_EQ(empty_.secret("password").reveal(), "hunter2");
  EXPECT_EQ(empty_.secret_stamps(), cluster_.secret_stamps);

  store_.set_secret("password", Secret("newer"));
  put_secrets_back(store_, made);
  EXPECT_EQ(store_.secret("password").reveal(), "newer");
}

TEST_F(CopyOfTheStore, seals_a_clouds_state_and_login_key_and_puts_them_back) {
  put_cloud_back(empty_, copy(), keys_.backup_key);
  EXPECT_FALSE(empty_.cloud_record());

  store_.save(CloudRecord{.api_address = "192.0.2.1"});
  store_.save(CloudKeys{.login = {"public", Secret("the login key")}});
  store_.save(TofuState{.state = Secret("the state")});
  const StoreCopy made = copy();
  EXPECT_FALSE(contains(encode_stored(made) + from_base64(made.sealed_cloud), "the login key"));
  put_cloud_back(empty_, made, keys_.backup_key);
  EXPECT_EQ(empty_.cloud_record().value().api_address, "192.0.2.1");
  EXPECT_EQ(empty_.cloud_keys().value().login.key.reveal(), "the login key");
  EXPECT_EQ(empty_.tofu_state().value().state.reveal(), "the state");
}

}  // namespace
}  // namespace slipway::app

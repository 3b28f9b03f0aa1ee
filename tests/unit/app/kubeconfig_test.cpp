#include "app/access/kubeconfig.h"

#include <utility>

#include "app/stored_cluster.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/yaml.h"

namespace slipway::app {
namespace {

using testing::ElementsAre;

const std::string kTheirs =
    "{apiVersion: v1, kind: Config, current-context: work, clusters: [{name: work}], users: [{name: work}], "
    "contexts: [{name: work}]}";

class Kubeconfig : public StoredCluster {
 protected:
  Kubeconfig() {
    save_cluster(spec_with());
    os::write_file(file_, kTheirs);
  }

  void add() {
    Workspace workspace(root_, "demo", progress_);
    workspace.store.lock("test");
    add_context(workspace);
  }
  Cluster record() const { return store::ClusterStore(root_, "demo").cluster().value(); }
  Json config() const { return parse_yaml(os::read_file(file_)).at(0); }
  Strings names_in(const char* list) const {
    const Json whole = config();
    Strings names;
    for (const Json& entry : whole.at(list)) names.push_back(dig_text(entry, "/name"));
    return names;
  }

  os::Path file_ = folder_.path() / "config";
  Variable kubeconfig_{"KUBECONFIG", file_.c_str()};
  // Under sudo the file would be written as the invoking user, who cannot enter the test's folder.
  Variable no_sudo_{"SUDO_UID", nullptr};
};

TEST_F(Kubeconfig, has_a_certificate_from_the_clusters_authority_that_lasts_as_long_as_was_asked) {
  Workspace workspace(root_, "demo", progress_);
  const Json issued = issue_kubeconfig(workspace, {.user = "ann", .lifetime = 2h});
  const std::string certificate = from_base64(dig_text(issued.at("users").at(0), "/user/client-certificate-data"));
  EXPECT_TRUE(pki::is_issued_by(certificate, keys_.authorities.at(authority::kKubernetes).certificate));
  EXPECT_GT(pki::time_left(certificate), 1h);
  EXPECT_LE(pki::time_left(certificate), 2h);
  EXPECT_EQ(dig_text(issued.at("clusters").at(0), "/cluster/server"), api_url(workspace.spec(), record()));
}

TEST_F(Kubeconfig, gains_one_context_and_loses_it_again_with_the_users_own_kept) {
  add();
  add();
  for (const char* list : {"clusters", "users", "contexts"})
    EXPECT_THAT(names_in(list), ElementsAre("work", "slipway-demo"));
  EXPECT_EQ(dig_text(config(), "/current-context"), "slipway-demo");
  EXPECT_THAT(record().kubeconfigs, ElementsAre(file_.native()));

  remove_contexts(record());
  for (const char* list : {"clusters", "users", "contexts"}) EXPECT_THAT(names_in(list), ElementsAre("work"));
  EXPECT_EQ(dig_text(config(), "/current-context"), "");
}

TEST_F(Kubeconfig, keeps_a_context_that_has_become_another_clusters) {
  add();
  const Cluster first = record();
  save_cluster(spec_with());
  add();
  remove_contexts(first);
  EXPECT_THAT(names_in("contexts"), ElementsAre("work", "slipway-demo"));
}

TEST_F(Kubeconfig, is_renewed_only_once_the_authorities_have_changed) {
  const auto renew = [&] {
    Workspace workspace(root_, "demo", progress_);
    renew_contexts(workspace);
    return config();
  };
  add();
  const Json before = config();
  EXPECT_TRUE(renew() == before);

  const KeyPair next = pki::new_authority("next");
  keys_.other_authorities[authority::kKubernetes] = std::exchange(keys_.authorities[authority::kKubernetes], next);
  Cluster rotated = record();
  rotated.authorities = bundles_of(keys_);
  {
    store::ClusterStore store(root_, "demo");
    store.lock("test");
    store.save(keys_);
    store.save(rotated);
  }
  const std::string certificate = from_base64(dig_text(renew().at("users").at(1), "/user/client-certificate-data"));
  EXPECT_TRUE(pki::is_issued_by(certificate, next.certificate));
}

TEST_F(Kubeconfig, a_file_that_is_something_else_is_left_as_it_is) {
  for (const char* text : {"[a, b]", "{clusters: none}", "a: 1\n---\nb: 2"}) {
    os::write_file(file_, text);
    EXPECT_THAT([&] { add(); }, Fails(ErrorKind::invalid, "is not a kubeconfig"));
    EXPECT_EQ(os::read_file(file_), text);
    EXPECT_FALSE(os::exists(file_.native() + ".lock"));
  }
}

}  // namespace
}  // namespace slipway::app

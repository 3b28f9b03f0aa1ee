#include "app/access/tokens.h"

#include "app/stored_cluster.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/yaml.h"

namespace slipway::app {
namespace {

using testing::HasSubstr;

roster::Token example_token() {
  return {"abcdefghij", Secret("the-secret"),
          "joiner",     Role::worker,
          "authority",  {IpAddress::parse("192.0.2.1").value(), IpAddress::parse("2001:db8::1").value()}};
}

TEST(JoinScript, has_the_token_and_every_controller_and_is_valid_shell) {
  const std::string script = as_script(example_token());
  EXPECT_THAT(script, HasSubstr(example_token().str()));
  EXPECT_THAT(script, HasSubstr("'192.0.2.1:6554' '[2001:db8::1]:6554'"));
  EXPECT_EQ(os::run({.argv = {"sh", "-n", "-c", script}}, 30s).code, 0);
}

TEST(JoinScript, is_carried_whole_by_each_boot_configuration) {
  const std::string script = to_base64(as_script(example_token()));
  const std::string cloud_config = as_cloud_config(example_token());
  EXPECT_THAT(cloud_config, testing::StartsWith("#cloud-config\n"));
  EXPECT_THAT(compact(parse_yaml(cloud_config).at(0)), HasSubstr(script));
  EXPECT_THAT(compact(as_ignition(example_token())), HasSubstr(script));
}

using JoinToken = StoredCluster;

TEST_F(JoinToken, is_refused_for_a_local_cluster) {
  save_cluster(spec_with());
  Workspace workspace(root_, "demo", progress_);
  EXPECT_THAT([&] { create_token(workspace, {.name = "joiner"}); }, Fails(ErrorKind::invalid, "no host can reach"));
  EXPECT_FALSE(workspace.cluster().has_tokens);
}

class JoinTokenForHosts : public StoredCluster {
 protected:
  JoinTokenForHosts() {
    const std::string text =
        "{apiVersion: slipway/v1, kind: Cluster, metadata: {name: demo}, spec: {kubernetes: {version: 1.34.3}, "
        "nodeGroups: [{name: control, role: controller, hosts: [{name: first, address: 127.0.0.1}]}, "
        "{name: web, hosts: []}, {name: batch, count: 0, pool: metal}]}}";
    save_cluster(spec::load({{"spec", "/", text}}, {}));
  }
  auto creating(const TokenRequest& request) {
    return [this, request] {
      Workspace workspace(root_, "demo", progress_);
      create_token(workspace, request);
    };
  }
};

TEST_F(JoinTokenForHosts, needs_one_group_of_the_role_that_is_asked_for) {
  EXPECT_THAT(creating({.name = "joiner"}), Fails(ErrorKind::invalid, "several groups of workers"));
  EXPECT_THAT(creating({.name = "joiner", .role = Role::controller, .group = "web"}),
              Fails(ErrorKind::invalid, "are not controllers"));
}

TEST_F(JoinTokenForHosts, is_refused_for_a_name_that_is_taken_or_that_a_counted_group_may_take) {
  EXPECT_THAT(creating({.name = "first", .group = "web"}), Fails(ErrorKind::invalid, "has a node first already"));
  EXPECT_THAT(creating({.name = "batch-7", .group = "web"}), Fails(ErrorKind::invalid, "names its own nodes"));
}

TEST_F(JoinTokenForHosts, is_refused_until_the_latest_revision_is_applied_in_full) {
  cluster_.history.back().outcome = Outcome::failed;
  store::ClusterStore store(root_, "demo");
  store.lock("test");
  store.save(cluster_);
  EXPECT_THAT(creating({.name = "joiner", .group = "web"}), Fails(ErrorKind::invalid, "not applied in full"));
}

}  // namespace
}  // namespace slipway::app

#include "assets/mirror.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

class Overrides : public MirrorTest {
 protected:
  void override_with(const std::string& name, const std::string& content, std::optional<Version> version = {}) {
    server_.serve("/own", content);
    spec_.assets.overrides = {{name, version, server_.url("/own"), sha256_hex(content)}};
  }
  std::string refusal() {
    return failure(ErrorKind::invalid, [&] { run_resolve(); });
  }
};

TEST_F(Overrides, a_version_alone_comes_from_the_source) {
  publish_kubernetes("kubelet", "1.33.4", fake_program("kubelet", "v1.33.4"));
  spec_.assets.overrides = {{"kubelet", Version{1, 33, 4}}};
  const AssetSet set = run_resolve();
  EXPECT_EQ(set.program("kubelet").version.str(), "1.33.4");
  EXPECT_EQ(set.program("kube-proxy").version.str(), "1.34.3");
}

TEST_F(Overrides, a_bare_executable_tells_its_own_version) {
  const std::string program = fake_program("Kubernetes", "v1.34.9-dirty");
  override_with("kubelet", program);
  EXPECT_EQ(run_resolve().program("kubelet"), (Program{"kubelet", {1, 34, 9}, sha256_hex(program)}));
}

TEST_F(Overrides, an_archives_programs_are_found_by_base_name) {
  override_with("etcd", compressed("gzip", tar_of({{"any/where/etcd", fake_program("etcd", "3.6.5")},
                                                   {"bin/etcdctl", fake_program("etcdctl", "3.6.5")},
                                                   {"completions/etcdctl", "complete -F _etcdctl etcdctl"}})));
  EXPECT_EQ(run_resolve().program("etcdctl"),
            (Program{"etcdctl", {3, 6, 5}, sha256_hex(fake_program("etcdctl", "3.6.5"))}));
}

TEST_F(Overrides, a_local_file_is_needed_only_until_it_is_cached) {
  const std::string program = fake_program("runc", "1.4.0");
  os::write_file(folder_.path() / "my runc", program);
  spec_.assets.overrides = {{"runc", {}, "file://" + (folder_.path() / "my%20runc").native(), sha256_hex(program)}};
  const AssetSet set = run_resolve();
  os::remove_tree(folder_.path() / "my runc");
  EXPECT_EQ(run_resolve(), set);
  os::remove_tree(blob(sha256_hex(program)));
  EXPECT_THAT(refusal(), AllOf(HasSubstr("my runc"), HasSubstr("No such file")));
}

TEST_F(Overrides, a_wrong_digest_shows_both_and_no_password) {
  server_.serve("/own", "other");
  spec_.assets.overrides = {{"runc", {}, server_.url("/own", "me:hunter2"), sha256_hex("meant")}};
  EXPECT_THAT(failure(ErrorKind::failed, [&] { run_resolve(); }),
              AllOf(HasSubstr(sha256_hex("other")), HasSubstr(sha256_hex("meant")), Not(HasSubstr("hunter2"))));
}

TEST_F(Overrides, a_program_that_tells_no_version_needs_one_in_the_spec) {
  override_with("runc", fake_program("runc", "unknown"));
  EXPECT_THAT(refusal(), HasSubstr("add `version`"));
  override_with("runc", fake_program("runc", "unknown"), Version{1, 4, 0});
  EXPECT_EQ(run_resolve().program("runc").version.str(), "1.4.0");
}

TEST_F(Overrides, versions_that_disagree_are_refused) {
  override_with("runc", fake_program("runc", "1.2.0"), Version{1, 4, 0});
  EXPECT_THAT(refusal(), HasSubstr("it is runc 1.2.0, but the spec asks for 1.4.0"));
  spec_.etcd.version = {3, 5, 1};
  spec_.assets.overrides = {{"etcd", Version{3, 5, 2}}};
  EXPECT_THAT(refusal(), AllOf(HasSubstr("3.5.1"), HasSubstr("3.5.2")));
}

TEST_F(Overrides, a_file_that_cannot_supply_the_programs_is_refused_with_the_cause) {
  override_with("containerd", fake_program("containerd", "2.1.4"));
  EXPECT_THAT(refusal(), HasSubstr("no program named containerd-shim-runc-v2"));
  override_with("runc", "<html>a page</html>");
  EXPECT_THAT(refusal(), HasSubstr("not a tar archive"));
  override_with("runc",
                tar_of({{"amd64/runc", fake_program("a", "1.0.0")}, {"arm64/runc", fake_program("b", "1.0.0")}}));
  EXPECT_THAT(refusal(), HasSubstr("two programs named runc"));
}

TEST_F(Overrides, a_coredns_that_is_not_static_is_refused) {
  override_with("coredns", os::read_file("/usr/bin/false"), Version{1, 12, 1});
  EXPECT_THAT(refusal(), HasSubstr("coredns 1.12.1 is not a static program"));
}

}  // namespace
}  // namespace slipway::assets

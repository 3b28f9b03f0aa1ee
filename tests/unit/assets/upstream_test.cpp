#include "adapters/assets/catalog.h"
#include "assets/mirror.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

using Upstream = MirrorTest;

TEST_F(Upstream, gives_every_program_and_image_with_its_version) {
  const AssetSet set = run_resolve();
  Strings names;
  for (const Program& program : set.programs) {
    names.push_back(program.name);
    EXPECT_THAT(os::read_file(blob(program.sha256)), AllOf(HasSubstr(program.name), HasSubstr(program.version.str())));
  }
  EXPECT_EQ(join(names, " "),
            "kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl etcd etcdctl etcdutl "
            "containerd containerd-shim-runc-v2 ctr runc bridge host-local portmap loopback coredns");
  for (const char* name : {"pause", "coredns", "probe"}) EXPECT_TRUE(os::exists(blob(set.image(name).sha256)));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Upstream, a_warm_resolve_makes_no_request_and_writes_nothing) {
  const AssetSet cold = run_resolve();
  const size_t requests = server_.requests().size();
  os::remove_tree(folder_.path() / "cache/tmp");
  EXPECT_EQ(run_resolve(), cold);
  EXPECT_EQ(server_.requests().size(), requests);
  EXPECT_FALSE(os::exists(folder_.path() / "cache/tmp"));
}

TEST_F(Upstream, a_checksum_mismatch_shows_both_digests_and_caches_nothing_of_it) {
  server_.serve(kubernetes_path("kubelet"), "altered");
  EXPECT_THAT(failure(ErrorKind::failed, [&] { run_resolve(); }),
              AllOf(HasSubstr(sha256_hex("altered")), HasSubstr(sha256_hex(fake_program("kubelet", "v1.34.3")))));
  EXPECT_FALSE(os::exists(blob(sha256_hex("altered"))));
}

TEST_F(Upstream, a_page_in_place_of_a_checksum_file_is_refused) {
  server_.serve(kubernetes_path("kubelet") + ".sha256", "<html>Please log in</html>");
  EXPECT_THAT(failure(ErrorKind::failed, [&] { run_resolve(); }), HasSubstr("holds no SHA-256 for kubelet"));
}

TEST_F(Upstream, fetches_again_only_what_is_damaged_and_says_so) {
  const AssetSet cold = run_resolve();
  const size_t requests = server_.requests().size();
  damage(cold.program("kubelet").sha256);
  damage(cold.image("pause").sha256);
  EXPECT_EQ(run_resolve(), cold);
  EXPECT_THAT(warnings_, testing::UnorderedElementsAre(HasSubstr("kubelet is damaged"), HasSubstr("pause image")));
  EXPECT_EQ(server_.requests().size(), requests + 2);
  run_resolve();
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Upstream, survives_a_damaged_index) {
  const AssetSet cold = run_resolve();
  const os::Path index = folder_.path() / "cache/index-v1";
  for (const char* content : {"", "[1]", R"({"programs": [{"sha256": "x"}]})"}) {
    for (const std::string& name : os::list_directory(index)) os::write_file(index / name, content);
    EXPECT_EQ(run_resolve(), cold);
  }
}

TEST_F(Upstream, a_404_says_that_the_version_does_not_exist) {
  spec_.etcd.version = {3, 5, 99};
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { run_resolve(); }), HasSubstr("etcd 3.5.99 does not exist"));
}

TEST_F(Upstream, an_archive_may_lack_an_optional_program_but_no_other) {
  spec_.etcd.version = {3, 4, 23};
  publish_etcd("3.4.23", {"etcd"});
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { run_resolve(); }), HasSubstr("no program named etcdctl"));
  publish_etcd("3.4.23", {"etcd", "etcdctl"});
  const AssetSet set = run_resolve();
  EXPECT_EQ(set.program("etcdctl").version.str(), "3.4.23");
  EXPECT_THROW(set.program("etcdutl"), Error);
}

TEST_F(Upstream, uses_a_mirrors_password_but_never_shows_or_stores_it) {
  spec_.assets.source = server_.url("/", "me:hunter2");
  EXPECT_THAT(choose_source(spec_), Not(HasSubstr("hunter2")));
  const AssetSet set = run_resolve();
  EXPECT_THAT(set.source, Not(HasSubstr("hunter2")));
  os::remove_tree(blob(set.program("runc").sha256));
  run_restore(set);
  EXPECT_THAT(server_.requests(), testing::Each(HasSubstr(to_base64("me:hunter2"))));
  const os::Path index = folder_.path() / "cache/index-v1";
  for (const std::string& name : os::list_directory(index)) {
    EXPECT_THAT(os::read_file(index / name), Not(HasSubstr("hunter2")));
  }
}

TEST_F(Upstream, restores_the_recorded_versions_into_an_empty_cache) {
  publish_etcd("3.5.1", {"etcd", "etcdctl", "etcdutl"});
  spec_.etcd.version = {3, 5, 1};
  const AssetSet recorded = run_resolve();
  spec_.etcd.version.reset();
  os::remove_tree(folder_.path() / "cache");
  run_restore(recorded);
  for (const Program& program : recorded.programs) EXPECT_TRUE(os::exists(blob(program.sha256))) << program.name;
  for (const Image& image : recorded.images) EXPECT_TRUE(os::exists(blob(image.sha256))) << image.name;

  const size_t requests = server_.requests().size();
  run_restore(recorded);
  EXPECT_EQ(server_.requests().size(), requests);
}

TEST_F(Upstream, restore_names_a_program_that_the_source_no_longer_gives) {
  const AssetSet recorded = run_resolve();
  damage(recorded.program("kubelet").sha256);
  publish_kubernetes("kubelet", "1.34.3", "rebuilt");
  EXPECT_THAT(failure(ErrorKind::conflict, [&] { run_restore(recorded); }),
              AllOf(HasSubstr("kubelet 1.34.3"), HasSubstr(recorded.program("kubelet").sha256),
                    HasSubstr(sha256_hex("rebuilt"))));
}

TEST_F(Upstream, restore_names_an_image_that_this_build_cannot_make) {
  AssetSet recorded = run_resolve();
  recorded.images.front().sha256 = sha256_hex("made by another build");
  EXPECT_THAT(failure(ErrorKind::conflict, [&] { run_restore(recorded); }), HasSubstr("slipway.local/pause:"));
}

TEST(Catalog, has_an_asset_for_each_name_that_an_override_may_use) {
  Strings names;
  for (const Asset& asset : catalog().assets) names.push_back(asset.name);
  for (const Asset& tool : catalog().tools) names.push_back(tool.name);
  EXPECT_EQ(names, overridable_assets());
}

TEST(Catalog, gives_a_newer_minor_its_newest_entry_and_calls_it_untested) {
  Spec spec;
  for (const Version& known : {kOldestKubernetes, kDefaultKubernetes}) {
    spec.kubernetes.version = known;
    EXPECT_THAT(warnings_about(spec), IsEmpty());
  }
  spec.kubernetes.version = {1, 99, 1};
  EXPECT_THAT(warnings_about(spec), ElementsAre(HasSubstr("Kubernetes 1.99 is untested")));
  EXPECT_EQ(wanted_by(spec).front().version, spec.kubernetes.version);
  EXPECT_EQ(wanted_by(spec).back().version, catalog().minors.rbegin()->second.at("coredns"));
}

}  // namespace
}  // namespace slipway::assets

#include "adapters/assets/bundle.h"

#include "adapters/assets/elf.h"
#include "adapters/assets/file_mirror.h"
#include "assets/mirror.h"
#include "base/encoding.h"
#include "core/data/embedded.h"

namespace slipway::assets {
namespace {

class Bundles : public MirrorTest {
 protected:
  // The inventory of the spec as it stands, with a host program of its own.
  Inventory gather() {
    Spec connected = spec_;
    connected.assets.source = server_.url("", "me:hunter2");
    Inventory inventory = take_inventory(connected, Depth::pod_images, outside_, {}, {});
    inventory.host_files = {{"haproxy", {2, 6, 12}, store("haproxy")}};
    return inventory;
  }
  std::string store(const std::string& content) {
    return outside_.add([&](const Sink& sink) { sink(content); });
  }
  void use(const Inventory& inventory, const std::string& name = "bundle.tar") {
    spec_.assets.source = folder_.path() / name;
    write_bundle(inventory, outside_, spec_.assets.source);
  }
  AssetSet run_update(const Spec& before, const AssetSet& set) {
    Cache cache(folder_.path() / "cache");
    return update(before, set, spec_, cache, {});
  }
  void empty_cache() const { os::remove_tree(folder_.path() / "cache"); }
  std::string refusal_of(const std::string& bytes) {
    os::write_file(spec_.assets.source, bytes);
    empty_cache();
    return refusal();
  }
  std::string refusal() {
    return failure(ErrorKind::invalid, [&] { run_resolve(); });
  }

  Cache outside_{folder_.path() / "outside"};
};

std::string replaced(std::string text, const std::string& part, const std::string& with) {
  return text.replace(text.find(part), part.size(), with);
}

TEST_F(Bundles, give_an_empty_cache_everything_with_no_network) {
  const std::string archive = tar_of({{"tool", "program"}});
  server_.serve("/tool", archive);
  spec_.node_groups = {
      {.files = {{.path = "/opt/tool", .url = server_.url("/tool"), .sha256 = sha256_hex(archive), .member = "tool"}}}};
  AssetSet expected = run_resolve();
  use(gather());
  EXPECT_THAT(os::read_file(spec_.assets.source), Not(HasSubstr("hunter2")));
  expected.source = spec_.assets.source;
  expected.host_files = {{"haproxy", {2, 6, 12}, sha256_hex("haproxy")}};

  const size_t asked = server_.requests().size();
  empty_cache();
  EXPECT_EQ(run_resolve(), expected);
  empty_cache();
  run_restore(expected);
  EXPECT_EQ(os::read_file(blob(sha256_hex("program"))), "program");
  EXPECT_EQ(os::read_file(blob(sha256_hex("haproxy"))), "haproxy");
  EXPECT_EQ(server_.requests().size(), asked);
}

TEST_F(Bundles, bring_the_core_images_of_the_build_that_made_them) {
  Inventory inventory = gather();
  const std::string reference = inventory.images.front().reference = "slipway.local/pause:0.0.1-0123456789ab";
  inventory.images.front().sha256 = store("another build's archive");
  use(inventory);
  EXPECT_EQ(run_resolve().image("pause"), (Image{"pause", reference, sha256_hex("another build's archive")}));
}

TEST_F(Bundles, have_nodes_load_a_static_pods_image_under_its_digest) {
  Inventory inventory = gather();
  const std::string digest = "sha256:" + sha256_hex("manifest");
  inventory.images.push_back({"", "docker.io/library/app:1", digest, store("archive")});
  use(inventory);
  spec_.node_groups = {{.static_pods = {{R"({"spec": {"containers": [{"image": "app:1"}, {"image": "absent:1"}]}})"}}}};
  const AssetSet set = run_resolve();
  EXPECT_EQ(set.pod_images, (StringMap{{"app:1", "docker.io/library/app:1@" + digest}}));
  EXPECT_EQ(set.images.back(), (Image{"docker.io/library/app", set.pod_images.at("app:1"), sha256_hex("archive")}));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("lacks the image absent:1")));
  const Spec before = spec_;
  EXPECT_EQ(run_update(before, set), set);
  spec_.node_groups.clear();
  EXPECT_EQ(run_update(before, set).images.size(), 3);
}

TEST_F(Bundles, change_no_program_when_moved_and_leave_their_host_files_to_the_next_source) {
  use(gather());
  AssetSet set = run_resolve();
  for (const std::string& source : Strings{folder_.path() / "moved.tar", server_.url()}) {
    const Spec before = spec_;
    std::filesystem::rename(before.assets.source, folder_.path() / "moved.tar");
    spec_.assets.source = source;
    const AssetSet next = run_update(before, set);
    set.source = source;
    EXPECT_EQ(next, set);
  }
}

TEST_F(Bundles, are_taken_whole_in_an_upgrade_even_at_the_same_path) {
  Inventory inventory = gather();
  use(inventory);
  const AssetSet set = run_resolve();
  const Spec before = spec_;
  inventory.kubernetes = spec_.kubernetes.version = {1, 34, 4};
  for (Release& release : inventory.releases) {
    Program& program = release.programs.front();
    if (release.asset.starts_with("kube") || release.asset == "runc")
      program = {program.name, {1, 34, 4}, store("new " + program.name)};
  }
  use(inventory);
  const AssetSet next = run_update(before, set);
  EXPECT_EQ(next.program("kubelet").sha256, sha256_hex("new kubelet"));
  EXPECT_EQ(next.program("runc").sha256, sha256_hex("new runc"));

  empty_cache();
  EXPECT_THAT(failure(ErrorKind::conflict, [&] { run_restore(set); }), HasSubstr("bundle.tar does not have it"));
  os::remove_tree(spec_.assets.source);
  EXPECT_THAT(failure(ErrorKind::conflict, [&] { run_restore(next); }), HasSubstr("bundle.tar is gone"));
}

TEST_F(Bundles, for_another_version_or_architecture_are_refused_by_name) {
  Inventory inventory = gather();
  use(inventory);
  spec_.etcd.version = {3, 4, 1};
  EXPECT_THAT(refusal(), AllOf(HasSubstr("has etcd 3.5."), HasSubstr("asks for 3.4.1")));
  spec_.kubernetes.version = {1, 33, 4};
  EXPECT_THAT(refusal(), HasSubstr("bundle.tar is for Kubernetes 1.34.3, but the spec asks for 1.33.4"));
  inventory.architecture = "s390x";
  use(inventory);
  EXPECT_THAT(refusal(), HasSubstr("is for s390x"));
}

TEST_F(Bundles, that_are_truncated_altered_foreign_or_newer_are_refused_with_the_cause) {
  Inventory inventory = gather();
  use(inventory);
  const std::string whole = os::read_file(spec_.assets.source);
  for (const size_t size : {size_t{700}, whole.size() / 2, whole.size() - 2048})
    EXPECT_THAT(refusal_of(whole.substr(0, size)), AllOf(HasSubstr("bundle.tar"), HasSubstr("truncated"))) << size;
  EXPECT_THAT(refusal_of(replaced(whole, "echo kubelet", "echo kubeLet")),
              AllOf(HasSubstr("altered: its kubelet"), HasSubstr("copy the bundle again")));
  EXPECT_THAT(refusal_of(replaced(whole, "2.6.12", "2.6.13")), HasSubstr("list of contents is damaged"));
  EXPECT_THAT(refusal_of(replaced(whole, "\"format\": 1", "\"format\": 2")), HasSubstr("it has format 2"));
  for (const std::string& foreign : Strings{tar_of({{"index.json", "{}"}}), "<html>a page</html>", ""})
    EXPECT_THAT(refusal_of(foreign), HasSubstr("not a bundle"));
  inventory.host_files.front().name = "../haproxy";
  use(inventory);
  EXPECT_THAT(refusal(), HasSubstr("bad name"));
  os::remove_tree(spec_.assets.source);
  EXPECT_THAT(refusal(), HasSubstr("no such file"));

  os::write_file(spec_.assets.source, compressed("gzip", whole));
  EXPECT_EQ(run_resolve().program("kubelet").version.str(), "1.34.3");
}

TEST_F(Bundles, and_mirrors_fill_a_folder_that_serves_the_same_programs) {
  const AssetSet expected = run_resolve();
  Spec copied = spec_;
  use(gather());
  for (const Spec& from : {copied, spec_}) {
    const os::TempDir site;
    EXPECT_THAT(fill_mirror(from, site.path(), outside_, {}).pins, IsEmpty());
    const MirroredFiles again = fill_mirror(from, site.path(), outside_, {});
    WebServer mirror;
    for (const auto& file : std::filesystem::recursive_directory_iterator(site.path())) {
      if (file.is_regular_file())
        mirror.serve("/" + file.path().lexically_relative(site.path()).native(), os::read_file(file));
    }
    spec_.assets.source = mirror.url();
    EXPECT_EQ(run_resolve().programs, expected.programs);

    os::write_file(site.path() / again.paths.front(), "another build");
    EXPECT_THAT(failure(ErrorKind::conflict, [&] { fill_mirror(from, site.path(), outside_, {}); }),
                HasSubstr("exists with other content"));
  }
}

TEST(Linkage, names_a_programs_loader_and_libraries) {
  const Linkage linkage = linkage_of("/usr/bin/false");
  EXPECT_THAT(linkage.loader, HasSubstr("/ld-linux"));
  EXPECT_THAT(linkage.libraries, testing::Contains("libc.so.6"));
  const os::TempDir folder;
  os::write_file(folder.path() / "static", embedded("bin/slipway-pod"));
  EXPECT_EQ(linkage_of(folder.path() / "static").loader, "");
}

}  // namespace
}  // namespace slipway::assets

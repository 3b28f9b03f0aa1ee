#include "adapters/assets/image_name.h"
#include "adapters/assets/oci_archive.h"
#include "adapters/os/process.h"
#include "assets/mirror.h"
#include "base/encoding.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

const std::string kRepository = "mirror.test:5000/k8s";
const std::string kDigest = "sha256:" + sha256_hex("manifest");
const std::string kOther = "sha256:" + sha256_hex("altered");

TEST(Remap, keeps_a_digest_and_a_port_and_can_be_done_twice) {
  const StringMap cases = {{"busybox", "/docker.io/library/busybox@" + kOther},
                           {"quay.io/a/b:1", "/quay.io/a/b:1@" + kOther},
                           {"Reg.test:8443/a:1@" + kDigest, "/reg.test_8443/a:1@" + kDigest},
                           {"[2001:db8::1]:5000/a@" + kDigest, "/ipv62001_db8__1_5000/a@" + kDigest},
                           {"mirror.test:5000/k8s/own:1", "/own:1@" + kOther},
                           {"mirror.test:5000/k8s-old/a:1", "/mirror.test_5000/k8s-old/a:1@" + kOther}};
  for (const auto& [written, rest] : cases) {
    EXPECT_EQ(remap_image(written, kRepository, kOther), kRepository + rest);
    EXPECT_EQ(remap_image(kRepository + rest, kRepository, kOther), kRepository + rest);
  }
  EXPECT_EQ(remap_image("busybox:1", ""), "docker.io/library/busybox:1");
}

// A stand-in for skopeo that serves one manifest for every name.
class ImageRepository : public MirrorTest {
 protected:
  ImageRepository() { serve("printf manifest"); }
  void serve(const std::string& script) const {
    os::write_file(folder_.path() / "bin/skopeo", "#!/bin/sh\n" + script + "\n", 0755);
  }
  void run_pod(const std::string& image, const std::string& policy = "IfNotPresent") {
    const Json container = {{"image", image}, {"imagePullPolicy", policy}};
    spec_.node_groups = {{.static_pods = {{compact({{"spec", {{"initContainers", Json::array({container})}}}})}}}};
  }
  AssetSet move_to(const AssetSet& set, const std::string& repository) {
    const Spec before = spec_;
    spec_.assets.image_repository = repository;
    Cache cache(folder_.path() / "cache");
    return update(before, set, spec_, cache, {});
  }

  ScopedVariable path_{"PATH", (folder_.path() / "bin:").native() + os::environment("PATH")};
};

TEST_F(ImageRepository, renames_the_core_images_of_a_running_cluster_and_names_them_back) {
  const AssetSet built = run_resolve();
  const Image& pause = built.image("pause");
  const std::string digest = digest_of(blob(pause.sha256));
  os::remove_tree(blob(pause.sha256));
  const AssetSet moved = move_to(built, kRepository);
  EXPECT_EQ(moved.image("pause"), (Image{"pause", kRepository + "/" + pause.reference + "@" + digest, pause.sha256}));
  EXPECT_EQ(moved, run_resolve());
  const AssetSet again = move_to(moved, "other.test");
  EXPECT_EQ(again.image("pause").reference, "other.test/" + pause.reference + "@" + digest);
  EXPECT_EQ(move_to(again, ""), built);
}

TEST_F(ImageRepository, pins_a_tag_once_and_refuses_a_mirror_that_has_another_manifest) {
  run_pod("quay.io/a:1");
  const AssetSet direct = run_resolve();
  EXPECT_THAT(direct.pod_images, IsEmpty());
  const AssetSet pinned = move_to(direct, kRepository);
  EXPECT_EQ(pinned.pod_images, (StringMap{{"quay.io/a:1", kRepository + "/quay.io/a:1@" + kDigest}}));
  serve("printf altered");
  EXPECT_EQ(move_to(pinned, kRepository), pinned);
  EXPECT_THAT(failure(ErrorKind::conflict, [&] { move_to(pinned, "other.test"); }),
              AllOf(HasSubstr(kDigest), HasSubstr(kOther)));
}

TEST_F(ImageRepository, need_not_be_reachable_for_an_image_that_has_a_digest_or_is_never_pulled) {
  spec_.assets.image_repository = kRepository;
  serve("echo 'level=fatal msg=\"pinging container registry mirror.test:5000: no route\"' >&2; exit 1");
  run_pod("quay.io/a:1");
  EXPECT_THAT(failure(ErrorKind::unavailable, [&] { run_resolve(); }), HasSubstr("cannot be reached"));
  run_pod("quay.io/a:1@" + kDigest);
  EXPECT_EQ(run_resolve().pod_images.size(), 1);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("not checked")));
  run_pod("loaded:1", "Never");
  EXPECT_THAT(run_resolve().pod_images, IsEmpty());
}

}  // namespace
}  // namespace slipway::assets

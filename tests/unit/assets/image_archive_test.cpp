#include "adapters/assets/image_archive.h"

#include "adapters/assets/catalog.h"
#include "adapters/assets/image_name.h"
#include "adapters/assets/tar.h"
#include "adapters/os/process.h"
#include "assets/support.h"
#include "base/encoding.h"

namespace slipway::assets {
namespace {

StringMap docker_save(const std::string& tags) {
  return {{"config.json", "{}"},
          {"one/layer.tar", std::string(3000, 'x')},
          {"manifest.json", R"([{"Config":"config.json","Layers":["one/layer.tar"],"RepoTags":)" + tags + "}]"}};
}

// Each of `entries` is the further fields of one entry of the index.
StringMap oci_layout(const Strings& entries) {
  StringMap files = {{"oci-layout", "{}"}, {"blobs/sha256/config", "{}"}, {"blobs/sha256/layer", "layer"}};
  Strings manifests;
  for (const std::string& fields : entries) {
    const std::string digest = "manifest" + std::to_string(manifests.size());
    files["blobs/sha256/" + digest] = R"({"config":{"digest":"sha256:config"},"layers":[{"digest":"sha256:layer"}]})";
    manifests.push_back(R"({"digest":"sha256:)" + digest + "\"" + (fields.empty() ? "" : "," + fields) + "}");
  }
  files["index.json"] = R"({"manifests":[)" + join(manifests, ",") + "]}";
  return files;
}

std::string ref_name(const std::string& name) {
  return R"("annotations":{"org.opencontainers.image.ref.name":")" + name + "\"}";
}

std::string platform(const std::string& arch) { return R"("platform":{"os":"linux","architecture":")" + arch + "\"}"; }

class ImageArchive : public testing::Test {
 protected:
  Strings prepare(const std::string& archive, const std::string& name = "") const {
    os::write_file(folder_.path() / "in", archive, 0644, os::Durable::no);
    return prepare_image_archive(folder_.path() / "in", out_, name);
  }
  std::string refusal(const std::string& archive, const std::string& name = "") const {
    os::remove_tree(out_);
    std::string message = failure(ErrorKind::invalid, [&] { prepare(archive, name); });
    EXPECT_THAT(os::list_directory(folder_.path()), ElementsAre("in"));
    return message;
  }

  os::TempDir folder_;
  os::Path out_ = folder_.path() / "out";
};

TEST_F(ImageArchive, a_docker_archive_gets_full_names_and_keeps_its_layers) {
  const StringMap files = docker_save(R"(["busybox:1","example.com/app"])");
  EXPECT_THAT(prepare(tar_of(files)), ElementsAre("docker.io/library/busybox:1", "example.com/app:latest"));
  EXPECT_THAT(files_in(out_).at("manifest.json"), HasSubstr("docker.io/library/busybox:1"));
  EXPECT_EQ(files_in(out_).at("one/layer.tar"), files.at("one/layer.tar"));
}

TEST_F(ImageArchive, an_oci_archive_gets_the_annotation_that_containerd_reads) {
  EXPECT_THAT(prepare(tar_of(oci_layout({ref_name("busybox:1"), ref_name("localhost/app"), ""}))),
              ElementsAre("docker.io/library/busybox:1", "localhost/app:latest"));
  EXPECT_THAT(files_in(out_).at("index.json"), HasSubstr(R"("io.containerd.image.name":"localhost/app:latest")"));
}

TEST_F(ImageArchive, an_archive_of_both_kinds_is_imported_by_the_list_that_has_names) {
  StringMap files = oci_layout({ref_name("1")});
  files.merge(docker_save(R"(["app:1"])"));
  EXPECT_THAT(prepare(tar_of(files)), ElementsAre("docker.io/library/app:1"));
  EXPECT_FALSE(files_in(out_).contains("oci-layout"));

  files["index.json"] = oci_layout({R"("annotations":{"io.containerd.image.name":"app:1"})"}).at("index.json");
  EXPECT_THAT(prepare(tar_of(files)), ElementsAre("docker.io/library/app:1"));
  EXPECT_TRUE(files_in(out_).contains("oci-layout"));
}

TEST_F(ImageArchive, a_compressed_archive_comes_out_plain) {
  const std::string tar = tar_of(docker_save(R"(["app:1"])"));
  prepare(tar);
  const std::string plain = os::read_file(out_);
  for (const char* program : {"gzip", "zstd", "xz", "bzip2"}) {
    if (!os::find_program(program)) continue;
    prepare(compressed(program, tar));
    EXPECT_EQ(os::read_file(out_), plain) << program;
  }
}

TEST_F(ImageArchive, keeps_links_and_long_names) {
  const std::string long_path = std::string(120, 'a') + "/layer.tar";
  std::string tar;
  TarWriter writer([&](std::string_view bytes) { tar += bytes; });
  writer.add(long_path, "layer");
  writer.begin({.path = "two/layer.tar", .type = TarMember::Type::symlink, .target = "../" + long_path});
  for (const auto& [path, content] : docker_save(R"(["app:1"])")) writer.add("./" + path, content);
  writer.finish();
  prepare(tar);
  EXPECT_EQ(files_in(out_).at(long_path), "layer");
  EXPECT_EQ(files_in(out_).at("two/layer.tar"), "../" + long_path);
}

TEST_F(ImageArchive, an_image_with_no_name_needs_one_to_be_given) {
  for (const StringMap& files : {docker_save("null"), oci_layout({""}), oci_layout({ref_name("latest")})}) {
    EXPECT_THAT(refusal(tar_of(files)), HasSubstr("--name"));
    EXPECT_THAT(prepare(tar_of(files), "app"), ElementsAre("docker.io/library/app:latest"));
  }
}

TEST_F(ImageArchive, a_given_name_replaces_the_one_images_own) {
  EXPECT_THAT(prepare(tar_of(docker_save(R"(["a:1","a:2"])")), "b.test/c:3"), ElementsAre("b.test/c:3"));
  EXPECT_THAT(refusal(tar_of(oci_layout({"", ""})), "app"), HasSubstr("holds 2 images"));
}

TEST_F(ImageArchive, only_the_nodes_platform_counts) {
  EXPECT_THAT(prepare(tar_of(oci_layout({platform("s390x"), platform(architecture())})), "a.test/b:1"),
              ElementsAre("a.test/b:1"));
  EXPECT_THAT(files_in(out_).at("index.json"), Not(HasSubstr("s390x")));
  EXPECT_THAT(refusal(tar_of(oci_layout({platform("s390x")})), "app"), HasSubstr("no image for linux/"));
}

TEST_F(ImageArchive, a_file_that_is_not_an_image_archive_is_refused_with_the_cause) {
  EXPECT_THAT(refusal(""), HasSubstr("not a tar archive"));
  EXPECT_THAT(refusal(std::string(2000, 'x')), HasSubstr("not a tar archive"));
  EXPECT_THAT(refusal(tar_of({{"etc/passwd", "root"}})), HasSubstr("not an image archive"));
  EXPECT_THAT(refusal(tar_of({{"manifest.json", R"({"name":"a web app"})"}})), HasSubstr("not an image archive"));
  EXPECT_THAT(refusal(tar_of({{"manifest.json", "[1]"}})), HasSubstr("does not describe images"));
  EXPECT_THAT(refusal(tar_of({{"index.json", R"({"manifests":[1]})"}})), HasSubstr("does not describe images"));
  EXPECT_THAT(refusal(tar_of({{"manifest.json", "[{"}})), HasSubstr("manifest.json is damaged"));
  EXPECT_THAT(failure(ErrorKind::invalid, [&] { prepare_image_archive(folder_.path(), out_, ""); }),
              HasSubstr("is a folder"));
}

TEST_F(ImageArchive, an_archive_that_is_cut_anywhere_in_its_content_is_refused) {
  const std::string tar = tar_of(docker_save(R"(["app:1"])"));
  for (size_t size = 512; size < tar.size() - 1536; size += 128) {
    EXPECT_THAT(refusal(tar.substr(0, size)), HasSubstr("truncated")) << size;
  }
  const std::string packed = compressed("gzip", tar_of({{"layer", random_bytes(1 << 20)}}));
  EXPECT_THAT(refusal(packed.substr(0, packed.size() / 2)), HasSubstr("truncated"));
  StringMap files = oci_layout({ref_name("app:1")});
  files.erase("blobs/sha256/layer");
  EXPECT_THAT(refusal(tar_of(files)), HasSubstr("lacks \"blobs/sha256/layer\""));
}

TEST(ImageName, is_completed_as_the_cri_completes_it) {
  const std::string digest = "@sha256:" + sha256_hex("");
  const StringMap cases = {{"busybox", "docker.io/library/busybox:latest"},
                           {"team/my--app:V1.2", "docker.io/team/my--app:V1.2"},
                           {"index.docker.io/busybox:1", "docker.io/library/busybox:1"},
                           {"localhost:5000/app", "localhost:5000/app:latest"},
                           {"app.v2:5000", "docker.io/library/app.v2:5000"},
                           {"example.com/a/b:1" + digest, "example.com/a/b" + digest}};
  for (const auto& [name, full] : cases) EXPECT_EQ(full_image_name(name), full);
  for (const char* name :
       {"", "Busybox", "a b", "app:", "app:-1", "a//b", "-a", "a..b", "a.test:x/b", "app@sha256:1"}) {
    EXPECT_THAT(failure(ErrorKind::invalid, [&] { full_image_name(name); }), HasSubstr("not an image name")) << name;
  }
}

}  // namespace
}  // namespace slipway::assets

#include "adapters/assets/images.h"

#include "adapters/assets/catalog.h"
#include "assets/support.h"
#include "base/encoding.h"
#include "base/json.h"
#include "core/data/embedded.h"

namespace slipway::assets {
namespace {

class Images : public AssetsTest {
 protected:
  std::vector<Image> assemble_all(const std::string& coredns, const std::string& cache_name = "cache") const {
    Cache cache(folder_.path() / cache_name);
    std::vector<Image> images;
    const Program program{"coredns", {1, 12, 1}, cache.add([&](const Sink& sink) { sink(coredns); })};
    for (const ImageRecipe& recipe : image_recipes(program)) images.push_back(assemble(recipe, cache));
    return images;
  }
};

TEST_F(Images, the_same_program_gives_the_same_bytes_and_another_gives_a_new_name) {
  const std::vector<Image> images = assemble_all("one");
  EXPECT_EQ(assemble_all("one", "elsewhere"), images);
  EXPECT_EQ(images[1].reference, "slipway.local/coredns:1.12.1-" + sha256_hex("one").substr(0, 12));
  EXPECT_NE(assemble_all("two")[1].reference, images[1].reference);
}

// Clusters record this digest and restore() must make it again, so it may not change from one release to the next.
TEST_F(Images, the_archive_format_is_stable) {
  if (architecture() != "amd64") GTEST_SKIP() << "the digest covers the architecture";
  EXPECT_EQ(assemble_all("one")[1].sha256, "e57f6ce92c1a38fbfe45d087283e8ce3629d0247a33dc02583d64c38635c90f7");
}

TEST_F(Images, each_runs_its_one_program_as_an_unprivileged_user) {
  for (const Image& image : assemble_all("the program")) {
    const StringMap files = files_in(blob(image.sha256));
    const auto content = [&](const Json& descriptor) {
      const std::string sha256 = dig_text(descriptor, "/digest").substr(7);
      const std::string& bytes = files.at("blobs/sha256/" + sha256);
      EXPECT_EQ(sha256_hex(bytes), sha256);
      EXPECT_EQ(dig_number(descriptor, "/size"), bytes.size());
      return bytes;
    };
    const Json entry = parse_json(files.at("index.json")).at("manifests").at(0);
    EXPECT_EQ(dig_text(entry, "/annotations/io.containerd.image.name"), image.reference);
    const Json manifest = parse_json(content(entry));
    const Json config = parse_json(content(manifest.at("config")));
    const bool is_dns = image.name == "coredns";
    EXPECT_EQ(compact(dig(config, "/config/Entrypoint")), "[\"/" + image.name + "\"]");
    EXPECT_EQ(dig_text(config, "/config/User"), is_dns ? "65532:65532" : "65535:65535");

    os::write_file(folder_.path() / "layer", content(manifest.at("layers").at(0)));
    EXPECT_TRUE(files_in(folder_.path() / "layer") ==
                (StringMap{{image.name, std::string(is_dns ? "the program" : embedded("bin/slipway-pod"))}}));
  }
}

}  // namespace
}  // namespace slipway::assets

#include "adapters/assets/images.h"

#include "adapters/assets/catalog.h"
#include "adapters/assets/elf.h"
#include "adapters/assets/tar.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/data/embedded.h"

namespace slipway::assets {
namespace {

constexpr const char* kPodProgram = "bin/slipway-pod";
constexpr const char* kManifestType = "application/vnd.oci.image.manifest.v1+json";

std::string layer_of(const ImageRecipe& recipe, const Cache& cache) {
  std::string layer;
  TarWriter tar([&](std::string_view bytes) { layer += bytes; });
  if (recipe.program.name == kPodProgram) {
    tar.add(recipe.name, embedded(kPodProgram), 0555);
  } else {
    const os::Path file = cache.verified(recipe.program.sha256);
    if (!linkage_of(file).loader.empty()) {
      throw Error(ErrorKind::invalid, "{} {} is not a static program, so it cannot run in an image with no libraries",
                  recipe.program.name, recipe.program.version.str())
          .next("name a build made with CGO_ENABLED=0 in spec.assets.overrides");
    }
    tar.add_file(recipe.name, file, 0555);
  }
  tar.finish();
  return layer;
}

// Returns the blob's descriptor.
Json add_blob(TarWriter& tar, const char* media_type, std::string_view content) {
  const std::string sha256 = sha256_hex(content);
  tar.add("blobs/sha256/" + sha256, content);
  return {{"mediaType", media_type}, {"digest", "sha256:" + sha256}, {"size", content.size()}};
}

void write_image(const ImageRecipe& recipe, const std::string& layer_bytes, const Sink& sink) {
  TarWriter tar(sink);
  tar.add("oci-layout", compact({{"imageLayoutVersion", "1.0.0"}}));
  // Uncompressed, since it only crosses a disk, and since no compressor promises the same bytes in every release.
  const Json layer = add_blob(tar, "application/vnd.oci.image.layer.v1.tar", layer_bytes);
  const Json config = {
      {"architecture", architecture()},
      {"os", "linux"},
      {"config", {{"User", fmt::format("{0}:{0}", recipe.user)}, {"Entrypoint", Json::array({"/" + recipe.name})}}},
      {"rootfs", {{"type", "layers"}, {"diff_ids", Json::array({layer.at("digest")})}}}};
  const Json manifest = {{"schemaVersion", 2},
                         {"mediaType", kManifestType},
                         {"config", add_blob(tar, "application/vnd.oci.image.config.v1+json", compact(config))},
                         {"layers", Json::array({layer})}};
  Json entry = add_blob(tar, kManifestType, compact(manifest));
  entry["annotations"] = {{"io.containerd.image.name", recipe.reference()},
                          {"org.opencontainers.image.ref.name", recipe.reference()}};
  tar.add("index.json", compact({{"schemaVersion", 2}, {"manifests", Json::array({entry})}}));
  tar.finish();
}

}  // namespace

std::string ImageRecipe::reference() const {
  return fmt::format("{}/{}:{}-{}", kOwnRegistry, name, program.version.str(), program.sha256.substr(0, 12));
}

std::vector<ImageRecipe> image_recipes(const Program& coredns) {
  const Program pod{kPodProgram, Version::find(slipway_version()).value(), sha256_hex(embedded(kPodProgram))};
  return {{"pause", 65535, pod}, {"coredns", 65532, coredns}, {"probe", 65535, pod}};
}

Image assemble(const ImageRecipe& recipe, Cache& cache) {
  const std::string layer = layer_of(recipe, cache);
  return {recipe.name, recipe.reference(), cache.add([&](const Sink& sink) { write_image(recipe, layer, sink); })};
}

}  // namespace slipway::assets

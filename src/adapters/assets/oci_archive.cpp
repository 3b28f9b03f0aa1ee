#include "adapters/assets/oci_archive.h"

#include <fcntl.h>

#include "adapters/assets/tar.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

std::string hex_of(const Json& descriptor) {
  const std::string digest = dig_text(descriptor, "/digest");
  if (digest.starts_with("sha256:") && is_sha256_hex(digest.substr(7))) return digest.substr(7);
  throw Error(ErrorKind::invalid, "an image archive lists something that has no SHA-256");
}

// An OCI manifest need not state its own type.
std::string media_type(const Json& manifest) {
  if (std::string stated = dig_text(manifest, "/mediaType"); !stated.empty()) return stated;
  return manifest.contains("manifests") ? "application/vnd.oci.image.index.v1+json"
                                        : "application/vnd.oci.image.manifest.v1+json";
}

}  // namespace

std::string digest_of(const os::Path& archive) {
  TarReader reader(archive);
  while (const auto member = reader.next()) {
    if (member->path != "index.json") continue;
    std::string text;
    reader.read([&](std::string_view bytes) { text += bytes; });
    for (const Json index = parse_json(text); const Json& entry : dig(index, "/manifests"))
      return "sha256:" + hex_of(entry);
  }
  throw Error(ErrorKind::invalid, "{} is not an OCI archive", archive.native());
}

std::string pack_image(const os::Path& folder, const ImageName& name, Cache& cache) {
  const std::string manifest = os::read_file(folder / "manifest.json");
  const std::string sha256 = sha256_hex(manifest);
  if ("sha256:" + sha256 != name.digest)
    throw Error(ErrorKind::conflict, "its manifest is sha256:{}, but {} is wanted", sha256, name.digest);
  const Json entry = {{"mediaType", media_type(parse_json(manifest))},
                      {"digest", name.digest},
                      {"size", manifest.size()},
                      {"annotations", {{"io.containerd.image.name", full_image_name(name.str())}}}};
  return cache.add([&](const Sink& sink) {
    TarWriter tar(sink);
    tar.add("oci-layout", compact({{"imageLayoutVersion", "1.0.0"}}));
    tar.add("index.json", compact({{"schemaVersion", 2}, {"manifests", Json::array({entry})}}));
    tar.add("blobs/sha256/" + sha256, manifest);
    // Each blob is DIGEST, and each platform's manifest is DIGEST.manifest.json.
    for (const std::string& file : os::list_directory(folder)) {
      const std::string hex = file.substr(0, 64);
      if (is_sha256_hex(hex) && is_one_of(file, {hex, hex + ".manifest.json"}))
        tar.add_file("blobs/sha256/" + hex, folder / file);
    }
    tar.finish();
  });
}

void unpack_image(const os::Path& archive, const os::Path& folder) {
  os::write_file(folder / "version", "Directory Transport Version: 1.1\n", 0644, os::Durable::no);
  TarReader reader(archive);
  while (const auto member = reader.next()) {
    const std::string hex = os::Path(member->path).filename();
    if (!is_sha256_hex(hex)) continue;
    const os::Fd file = os::open_file(folder / hex, O_WRONLY | O_CREAT | O_TRUNC);
    reader.read([&](std::string_view bytes) { os::write_all(file.get(), bytes, (folder / hex).native()); });
  }
  os::link_or_copy(folder / digest_of(archive).substr(7), folder / "manifest.json");
  const Json top = parse_json(os::read_file(folder / "manifest.json"));
  for (const Json& platform : dig(top, "/manifests")) {
    const os::Path manifest = folder / (hex_of(platform) + ".manifest.json");
    if (!os::exists(manifest)) os::link_or_copy(folder / hex_of(platform), manifest);
  }
}

}  // namespace slipway::assets

#include "adapters/assets/image_archive.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "adapters/assets/catalog.h"
#include "adapters/assets/image_name.h"
#include "adapters/assets/tar.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

constexpr int64_t kLargestDocument = int64_t{4} << 20;
constexpr size_t kMostDocumentBytes = size_t{64} << 20;
constexpr int kDeepestIndex = 4;
constexpr const char* kNameAnnotation = "io.containerd.image.name";

// What went by in the stream. The files that list the images may come anywhere, so they are judged at the end.
struct Contents {
  std::set<std::string> paths;
  StringMap documents;  // small JSON files, by path

  Json document(const std::string& path) const {
    if (!documents.contains(path)) return {};
    return with_context("its " + path + " is damaged", [&] { return parse_json(documents.at(path)); });
  }
  void require(const std::string& path) const {
    if (paths.contains(os::Path(path).lexically_normal())) return;
    throw Error(ErrorKind::invalid, "it is truncated or incomplete: it lacks \"{}\"", path)
        .next("save the image again");
  }
};

// Copies everything but the lists of images.
Contents copy_members(TarReader& reader, TarWriter& writer) {
  Contents contents;
  size_t kept = 0;
  while (const auto member = reader.next()) {
    // containerd reads nothing else.
    if (member->type != TarMember::Type::file && member->type != TarMember::Type::symlink) continue;
    const bool is_list = is_one_of(member->path, {"oci-layout", "index.json", "manifest.json"});
    const bool small = member->size <= kLargestDocument;
    if (is_list && !small) throw Error(ErrorKind::invalid, "its {} is over 4 MiB", member->path);
    if (!is_list) writer.begin(*member);
    std::string text;
    reader.read([&](std::string_view bytes) {
      if (!is_list) writer.write(bytes);
      if (small) text += bytes;
    });
    contents.paths.insert(member->path);
    if (is_list || (trim(text).starts_with('{') && kept < kMostDocumentBytes)) {
      kept += text.size();
      contents.documents[member->path] = std::move(text);
    }
  }
  return contents;
}

// The names for each of `images`, from its `own` or from the one that the user gave.
std::vector<Strings> decide_names(std::vector<Strings> own, const Strings& images, const std::string& given) {
  const size_t count = std::set(images.begin(), images.end()).size();
  if (count == 0) throw Error(ErrorKind::invalid, "it holds no image");
  if (!given.empty()) {
    if (count > 1) {
      throw Error(ErrorKind::invalid, "it holds {} images, and --name is for one", count)
          .next("save each image under its own name, or to its own archive");
    }
    own.assign(own.size(), {});
    own.front() = {given};
  }
  if (std::ranges::all_of(own, &Strings::empty)) {
    throw Error(ErrorKind::invalid, "it does not name its image, so no pod could ask for it")
        .next("name it with --name, such as --name example.com/app:1");
  }
  for (Strings& names : own) std::ranges::transform(names, names.begin(), full_image_name);
  return own;
}

Strings repo_tags(const Json& image) {
  Strings tags;
  for (const Json& tag : dig(image, "/RepoTags")) {
    if (tag.is_string()) tags.push_back(tag.get<std::string>());
  }
  return tags;
}

Strings finish_docker(const Contents& contents, const Json& manifest, const std::string& given, TarWriter& writer) {
  std::vector<Strings> own;
  Strings images;
  for (const Json& image : manifest) {
    images.push_back(dig_text(image, "/Config"));
    if (images.back().empty()) throw Error(ErrorKind::invalid, "its manifest.json does not describe images");
    contents.require(images.back());
    for (const Json& layer : dig(image, "/Layers")) contents.require(layer.is_string() ? layer.get<std::string>() : "");
    own.push_back(repo_tags(image));
  }
  const std::vector<Strings> names = decide_names(own, images, given);
  Json named = Json::array();
  Strings all;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    named.push_back(manifest[i]);
    named.back()["RepoTags"] = names[i];
    all.insert(all.end(), names[i].begin(), names[i].end());
  }
  writer.add("manifest.json", compact(named));
  return all;
}

std::string blob_path(const Json& descriptor) {
  std::string digest = dig_text(descriptor, "/digest");
  std::ranges::replace(digest, ':', '/');
  return "blobs/" + digest;
}

// Those that nodes can run. An archive saved on one machine lacks the blobs of the other platforms that it lists.
std::vector<Json> for_this_platform(const Json& index) {
  std::vector<Json> entries;
  for (const Json& entry : dig(index, "/manifests")) {
    if (!entry.is_object()) throw Error(ErrorKind::invalid, "its index does not describe images");
    const std::string platform = dig_text(entry, "/platform/os") + "/" + dig_text(entry, "/platform/architecture");
    if (platform == "/" || platform == "linux/" + architecture()) entries.push_back(entry);
  }
  if (entries.empty() && !dig(index, "/manifests").empty()) {
    throw Error(ErrorKind::invalid, "it holds no image for linux/{}", architecture())
        .next(fmt::format("build or pull it with --platform linux/{}", architecture()));
  }
  return entries;
}

void require_blobs(const Contents& contents, const Json& descriptor, int depth = 0) {
  if (depth > kDeepestIndex) throw Error(ErrorKind::invalid, "its indexes are nested too deeply");
  contents.require(blob_path(descriptor));
  const Json document = contents.document(blob_path(descriptor));
  if (const auto entries = for_this_platform(document); !entries.empty()) {
    require_blobs(contents, entries.front(), depth + 1);
  }
  if (document.contains("config")) contents.require(blob_path(document.at("config")));
  for (const Json& layer : dig(document, "/layers")) contents.require(blob_path(layer));
}

Strings annotated_name(const Json& entry) {
  const std::string name = dig_text(entry, std::string("/annotations/") + kNameAnnotation);
  if (!name.empty()) return {name};
  // Some tools put a whole name here, and others only a tag.
  const std::string reference = dig_text(entry, "/annotations/org.opencontainers.image.ref.name");
  return reference.find_first_of("/:") == std::string::npos ? Strings{} : Strings{reference};
}

Strings finish_oci(const Contents& contents, const Json& index, const std::string& given, TarWriter& writer) {
  const std::vector<Json> entries = for_this_platform(index);
  std::vector<Strings> own;
  Strings images;
  for (const Json& entry : entries) {
    images.push_back(dig_text(entry, "/digest"));
    own.push_back(annotated_name(entry));
  }
  const std::vector<Strings> names = decide_names(own, images, given);
  Json named = Json::array();
  Strings all;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    require_blobs(contents, entries[i]);
    named.push_back(entries[i]);
    named.back()["annotations"] = {{kNameAnnotation, names[i].front()}};
    all.push_back(names[i].front());
  }
  writer.add("oci-layout", compact({{"imageLayoutVersion", "1.0.0"}}));
  writer.add("index.json", compact({{"schemaVersion", 2}, {"manifests", named}}));
  return all;
}

// Writes one list of images in place of those that were held back.
Strings finish(const Contents& contents, const std::string& given, TarWriter& writer) {
  const Json index = contents.document("index.json");
  const Json manifest = contents.document("manifest.json");
  // Docker 25 and later write both. The index keeps the image's digest, so it wins unless only the other has names.
  const Json& entries = dig(index, "/manifests");
  const bool index_has_names =
      std::any_of(entries.begin(), entries.end(), [](const Json& entry) { return !annotated_name(entry).empty(); });
  if (manifest.is_array() && !index_has_names) return finish_docker(contents, manifest, given, writer);
  if (index.contains("manifests")) return finish_oci(contents, index, given, writer);
  throw Error(ErrorKind::invalid,
              "it is not an image archive, or is truncated: no manifest.json or index.json lists images")
      .next("make one with `docker save`, `podman save` or `skopeo copy`");
}

}  // namespace

Strings prepare_image_archive(const os::Path& in, const os::Path& out, const std::string& name) {
  const std::string given = name.empty() ? "" : full_image_name(name);
  if (contains(given, "@")) throw Error(ErrorKind::invalid, "--name takes a name and a tag, not a digest");
  return with_context("cannot load " + in.native(), [&] {
    std::error_code unknown;
    if (!os::exists(in)) throw Error(ErrorKind::invalid, "there is no such file");
    if (std::filesystem::is_directory(in, unknown)) {
      throw Error(ErrorKind::invalid, "it is a folder").next("archive it with `tar -cf image.tar -C FOLDER .`");
    }
    TarReader reader(in);
    const os::TempDir folder(std::filesystem::absolute(out).parent_path());
    const os::Path staged = folder.path() / "image.tar";
    const os::Fd file = os::open_file(staged, O_WRONLY | O_CREAT, 0644);
    TarWriter writer([&](std::string_view bytes) { os::write_all(file.get(), bytes, out.native()); });
    Strings names;
    for (const std::string& full : finish(copy_members(reader, writer), given, writer)) {
      if (!is_one_of(full, names)) names.push_back(full);
    }
    writer.finish();
    checked(::rename(staged.c_str(), out.c_str()), "write", out.native());
    return names;
  });
}

}  // namespace slipway::assets

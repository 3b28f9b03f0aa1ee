#include "adapters/assets/bundle.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "adapters/assets/bundle_manifest.h"
#include "adapters/assets/tar.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr const char* kManifest = "bundle.json";
constexpr const char* kChecksum = "bundle.json.sha256";
constexpr int64_t kLargestManifest = int64_t{16} << 20;
constexpr const char* kMakeOne = "make one with `slipway asset bundle`, from this spec without its assets.source";
constexpr const char* kCopyAgain = "copy the bundle again, and compare its SHA-256 with the original's";

// What to call each blob, by its digest.
StringMap blobs_of(const Inventory& inventory) {
  StringMap labels;
  for (const Release& release : inventory.releases) {
    for (const Program& program : release.programs) labels[program.sha256] = program.name;
  }
  for (const Program& file : inventory.host_files) labels[file.sha256] = file.name;
  for (const ListedFile& file : inventory.files) labels[file.sha256] = file.path;
  for (const ListedImage& image : inventory.images) labels[image.sha256] = image.reference;
  return labels;
}

std::optional<std::string> next_text(TarReader& reader, const char* path) {
  const auto member = reader.next();
  if (!member || member->path != path || member->size > kLargestManifest) return std::nullopt;
  std::string text;
  reader.read([&](std::string_view bytes) { text += bytes; });
  return text;
}

Inventory read_contents(const os::Path& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) {
    throw Error(ErrorKind::invalid, "{}", os::exists(path) ? "it is not a file" : "there is no such file")
        .next("set spec.assets.source to the file that `slipway asset bundle` wrote");
  }
  std::optional<TarReader> reader;
  std::optional<std::string> manifest;
  try {
    manifest = next_text(reader.emplace(path), kManifest);
  } catch (const Error& error) {
    if (error.cause() != Cause::not_an_archive) throw;
  }
  if (!reader || !manifest) throw Error(ErrorKind::invalid, "it is not a bundle of Slipway's").next(kMakeOne);
  check_manifest_format(*manifest);
  if (!next_text(*reader, kChecksum).value_or("").starts_with(sha256_hex(*manifest)))
    throw Error(ErrorKind::invalid, "its list of contents is damaged or was altered").next(kCopyAgain);
  return read_manifest(*manifest);
}

}  // namespace

Bundle::Bundle(os::Path path)
    : path_(std::move(path)),
      contents_(with_context("the bundle " + path_.native(), [&] { return read_contents(path_); })) {}

void Bundle::check_fits(const Spec& spec) const {
  if (contents_.architecture != architecture()) {
    throw Error(ErrorKind::invalid, "the bundle {} is for {}, but this host and its nodes are {}", path_.native(),
                contents_.architecture, architecture())
        .next(fmt::format("make one on an {} host with `slipway asset bundle`", architecture()));
  }
  if (contents_.kubernetes != spec.kubernetes.version) {
    throw Error(ErrorKind::invalid, "the bundle {} is for Kubernetes {}, but the spec asks for {}", path_.native(),
                contents_.kubernetes.str(), spec.kubernetes.version.str())
        .next(fmt::format("correct spec.kubernetes.version, or {}", kMakeOne));
  }
}

const Release* Bundle::release_for(const Wanted& wanted) const {
  const Asset& asset = *wanted.asset;
  const auto held = std::ranges::find(contents_.releases, asset.name, &Release::asset);
  const bool is_whole = held != contents_.releases.end() && std::ranges::all_of(asset.programs, [&](const auto& name) {
                          return std::ranges::count(held->programs, name, &Program::name) == 1;
                        });
  if (!wanted.url.empty() && (!is_whole || held->override_sha256 != wanted.sha256)) return nullptr;
  if (!is_whole) throw Error(ErrorKind::invalid, "the bundle {} lacks {}", path_.native(), asset.name).next(kMakeOne);
  if (const Version& version = held->programs.front().version; wanted.pinned && version != wanted.version) {
    throw Error(ErrorKind::invalid, "the bundle {} has {} {}, but the spec asks for {}", path_.native(), asset.name,
                version.str(), wanted.version.str())
        .next(fmt::format("ask for the version that it has, or {}", kMakeOne));
  }
  return &*held;
}

const ListedImage* Bundle::core_image(const std::string& name) const {
  const auto found = std::ranges::find(contents_.images, name, &ListedImage::name);
  return found == contents_.images.end() ? nullptr : &*found;
}

const ListedImage* Bundle::pod_image(const ImageName& name) const {
  const auto found = std::ranges::find_if(contents_.images, [&](const ListedImage& image) {
    if (!image.name.empty()) return false;
    if (name.digest.empty()) return image.reference == name.str();
    return image.digest == name.digest && parse_image_name(image.reference).repository() == name.repository();
  });
  return found == contents_.images.end() ? nullptr : &*found;
}

void Bundle::take(const std::set<std::string>& digests, Cache& cache, const Report& report) const {
  StringMap needed = blobs_of(contents_);
  std::erase_if(needed, [&](const auto& blob) {
    return !digests.contains(blob.first) || cache.check(blob.first) == Cache::State::good;
  });
  if (needed.empty()) return;
  report.progress(fmt::format("unpacking {} from {}", count_of(needed.size(), "file"), path_.filename().native()));
  with_context("the bundle " + path_.native(), [&] {
    TarReader reader(path_);
    while (!needed.empty()) {
      const auto member = reader.next();
      if (!member)
        throw Error(ErrorKind::invalid, "it is truncated: it lacks {}", needed.begin()->second).next(kCopyAgain);
      const auto blob = needed.find(os::Path(member->path).filename());
      if (blob == needed.end()) continue;
      if (const std::string actual = cache.add([&](const Sink& sink) { reader.read(sink); }); actual != blob->first) {
        throw Error(ErrorKind::invalid, "it is damaged or was altered: its {} has SHA-256 {}, but its list says {}",
                    blob->second, actual, blob->first)
            .next(kCopyAgain);
      }
      needed.erase(blob);
    }
  });
}

std::optional<Bundle> bundle_at(const std::string& source) {
  return source.starts_with('/') ? std::optional(Bundle(source)) : std::nullopt;
}

void check_bundle_destination(const os::Path& path) {
  const os::Path folder = std::filesystem::absolute(path).parent_path();
  if (::access(folder.c_str(), W_OK | X_OK) != 0) throw_errno("write a bundle in", folder.native());
  try {
    if (os::exists(path)) read_contents(path);
  } catch (const Error&) {
    throw Error(ErrorKind::invalid, "{} exists and is not a bundle, so it was left as it is", path.native())
        .next("name another file, or remove that one");
  }
}

std::string write_bundle(const Inventory& inventory, const Cache& cache, const os::Path& path) {
  const os::TempDir folder(std::filesystem::absolute(path).parent_path());
  const os::Path staged = folder.path() / "bundle.tar";
  const os::Fd file = os::open_file(staged, O_WRONLY | O_CREAT, 0644);
  Sha256 hash;
  TarWriter tar([&](std::string_view bytes) {
    hash.add(bytes);
    os::write_all(file.get(), bytes, path.native());
  });
  const std::string manifest = write_manifest(inventory);
  tar.add(kManifest, manifest);
  tar.add(kChecksum, fmt::format("{}  {}\n", sha256_hex(manifest), kManifest));
  for (const auto& [sha256, label] : blobs_of(inventory)) tar.add_file("sha256/" + sha256, cache.verified(sha256));
  tar.finish();
  checked(::fsync(file.get()), "write", path.native());
  checked(::rename(staged.c_str(), path.c_str()), "write", path.native());
  return hash.hex();
}

}  // namespace slipway::assets

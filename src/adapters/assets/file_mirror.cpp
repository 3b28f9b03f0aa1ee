#include "adapters/assets/file_mirror.h"

#include <sys/stat.h>
#include <zlib.h>

#include "adapters/assets/downloads.h"
#include "adapters/assets/resolve.h"
#include "adapters/assets/resolving.h"
#include "adapters/assets/sources.h"
#include "adapters/assets/tar.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

std::string path_of(const std::string& pattern, const Wanted& wanted) {
  const std::string url = release_url(pattern, wanted, "upstream");
  return url.substr(url.find("://") + 3);
}

void write_tgz(const std::vector<Program>& programs, const Cache& cache, const os::Path& file) {
  std::unique_ptr<gzFile_s, int (*)(gzFile)> out(::gzopen(file.c_str(), "wbe1"), ::gzclose);
  if (!out) throw_errno("write", file.native());
  TarWriter tar([&](std::string_view bytes) {
    if (::gzfwrite(bytes.data(), 1, bytes.size(), out.get()) != bytes.size()) throw_errno("write", file.native());
  });
  for (const Program& program : programs) tar.add_file(program.name, cache.verified(program.sha256), 0755);
  tar.finish();
  if (::gzclose(out.release()) != Z_OK) throw_errno("write", file.native());
}

class Folder {
 public:
  explicit Folder(const os::Path& root) : root_(root), scratch_(root) {}
  os::Path staged() const { return scratch_.path() / "file"; }

  // Moves the staged file into place. Returns its digest.
  std::string put(const std::string& path) const {
    const os::Path place = root_ / path;
    std::string sha256 = os::sha256_of_file(staged());
    if (os::exists(place) && os::sha256_of_file(place) != sha256) {
      throw Error(ErrorKind::conflict, "{} exists with other content, and clusters may depend on that", place.native())
          .next("remove it, or fill another folder");
    }
    os::make_directories(place.parent_path());
    checked(::chmod(staged().c_str(), 0644), "set the mode of", place.native());
    checked(::rename(staged().c_str(), place.c_str()), "write", place.native());
    return sha256;
  }

  // With its checksum file: the `published` one, or else a line in one that other architectures may share.
  void put_release(const Wanted& wanted, const std::string& published) const {
    const std::string path = path_of(wanted.asset->url, wanted);
    const std::string name = os::Path(path).filename();
    const std::string sha256 = put(path);
    const os::Path checksums = root_ / path_of(wanted.asset->checksums, wanted);
    const std::string text = os::read_file_if_present(checksums).value_or(published);
    const auto listed = digest_in(text, name);
    os::write_file(checksums, listed == sha256 ? text : fmt::format("{}  {}\n{}", sha256, name, listed ? "" : text));
  }

  bool has_release(const Wanted& wanted) const {
    const os::Path file = root_ / path_of(wanted.asset->url, wanted);
    const auto checksums = os::read_file_if_present(root_ / path_of(wanted.asset->checksums, wanted));
    return checksums && os::exists(file) && digest_in(*checksums, file.filename()) == os::sha256_of_file(file);
  }

 private:
  os::Path root_;
  os::TempDir scratch_;
};

}  // namespace

MirroredFiles fill_mirror(const Spec& spec, const os::Path& folder, Cache& cache, const Report& report,
                          const Extras& extras) {
  const Report tell = serialized(report);
  const std::string source = reachable(spec, choose_source(spec));
  std::optional<AssetSet> unpacked;
  if (source != "upstream" && !is_mirror(source)) unpacked = resolve_as_built(spec, source, cache, tell);
  const Folder mirror(folder);
  MirroredFiles filled;
  std::vector<Wanted> list = wanted_by(spec);
  for (const std::string& tool : extras.tools) {
    list.push_back(wanted_tool(spec, tool));
    if (unpacked) unpacked->programs.push_back(resolve_tool(spec, tool, cache, tell));
  }
  for (Wanted& wanted : list) {
    const Asset& asset = *wanted.asset;
    // An override is always fetched from its own URL.
    if (!wanted.url.empty()) continue;
    if (unpacked) {
      const std::vector<Program> programs = programs_of(asset, *unpacked);
      if (programs.front().version != wanted.version) filled.pins[asset.name] = programs.front().version;
      wanted.version = programs.front().version;
      tell.progress(fmt::format("packing {} {}", asset.name, wanted.version.str()));
      if (asset.archive) {
        write_tgz(programs, cache, mirror.staged());
      } else {
        std::filesystem::copy_file(cache.verified(programs.front().sha256), mirror.staged());
      }
      mirror.put_release(wanted, "");
    } else if (!mirror.has_release(wanted)) {
      mirror.put_release(wanted, download_release(wanted, source, mirror.staged(), cache.outbound(), tell));
    }
    filled.paths.push_back(path_of(asset.url, wanted));
  }
  std::vector<GroupFile> files = files_to_download(spec);
  for (const ListedFile& file : extras.files) files.push_back({.path = file.path, .sha256 = file.sha256});
  for (const GroupFile& file : files) {
    const std::string path = "sha256/" + file.sha256;
    if (is_one_of(path, filled.paths)) continue;
    fetch_download(file, source, cache, tell);
    std::filesystem::copy_file(cache.verified(file.sha256), mirror.staged());
    mirror.put(path);
    filled.paths.push_back(path);
  }
  return filled;
}

}  // namespace slipway::assets

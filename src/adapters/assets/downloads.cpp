#include "adapters/assets/downloads.h"

#include <set>

#include "adapters/assets/bundle.h"
#include "adapters/assets/index.h"
#include "adapters/assets/sources.h"
#include "adapters/assets/tar.h"
#include "adapters/http/download.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr int kMostLinks = 8;

// Follows links within the archive, each by reading it again.
std::string take_member(const os::Path& archive, const std::string& path, Cache& cache, int links = 0) {
  TarReader reader(archive);
  Strings others;
  while (const auto member = reader.next()) {
    if (member->type == TarMember::Type::other) continue;
    if (member->path != os::Path(path).lexically_normal()) {
      others.push_back(member->path);
    } else if (member->type == TarMember::Type::file) {
      if (member->size > std::int64_t{kLargestDownload}) throw Error(ErrorKind::invalid, "its {} is over 2 GiB", path);
      return cache.add([&](const Sink& sink) { reader.read(sink); });
    } else if (links < kMostLinks) {
      const os::Path base = member->type == TarMember::Type::symlink ? os::Path(path).parent_path() : "";
      return take_member(archive, (base / member->target).lexically_normal(), cache, links + 1);
    }
  }
  std::optional<std::string> guess = closest(path, others);
  for (const std::string& other : others) {
    if (os::Path(other).filename() == os::Path(path).filename()) guess = other;
  }
  throw Error(ErrorKind::invalid, "it holds no file {}{}", path, guess ? "; did you mean " + *guess + "?" : "")
      .next("set `member` to a file's whole path, as `tar -tf` lists it");
}

}  // namespace

std::vector<GroupFile> files_to_download(const Spec& spec) {
  std::vector<GroupFile> files;
  std::set<std::string> keys;
  for (const NodeGroup& group : spec.node_groups) {
    for (const GroupFile& file : group.files) {
      if (!file.url.empty() && keys.insert(file.download_key()).second) files.push_back(file);
    }
  }
  return files;
}

bool take_from_source(const std::string& sha256, const std::string& source, Cache& cache, const Report& report) {
  if (source.starts_with('/') && os::exists(source)) {
    Bundle(source).take({sha256}, cache, report);
    return cache.check(sha256) == Cache::State::good;
  }
  if (!is_mirror(source)) return false;
  const os::TempDir scratch = cache.scratch();
  const os::Path copy = scratch.path() / "download";
  try {
    if (http::download(on_mirror(source, "sha256/" + sha256), copy, cache.outbound(), {.limit = kLargestDownload}) !=
        sha256)
      return false;
  } catch (const Error& error) {
    // A bucket answers 403 for what it lacks.
    if (error.kind() != ErrorKind::denied) throw;
    return false;
  }
  cache.add_file(copy);
  return true;
}

void fetch_download(const GroupFile& file, const std::string& source, Cache& cache, const Report& report) {
  if (cache.check(file.sha256) == Cache::State::good) return;
  report.progress("fetching " + file.path);
  if (take_from_source(file.sha256, source, cache, report)) return;
  with_context("the file " + file.path + (source.starts_with('/') ? ", which the bundle lacks" : ""), [&] {
    const os::TempDir scratch = cache.scratch();
    fetch_url(file.url, file.sha256, scratch.path() / "download", cache.outbound(), "the group's files");
    cache.add_file(scratch.path() / "download");
  });
}

std::string resolve_download(const GroupFile& file, const std::string& source, Cache& cache, const Report& report) {
  const std::string identity = "member " + file.download_key();
  if (const auto known = recall(cache, identity)) {
    const std::string& sha256 = known->programs.front().sha256;
    if (cache.check(sha256) == Cache::State::good) return sha256;
  }
  fetch_download(file, source, cache, report);
  if (file.member.empty()) return file.sha256;
  std::string sha256 = with_context(fmt::format("the file {}: {}", file.path, http::printable(file.url)),
                                    [&] { return take_member(cache.verified(file.sha256), file.member, cache); });
  remember(cache, identity, {{{file.member, {}, sha256}}});
  return sha256;
}

}  // namespace slipway::assets

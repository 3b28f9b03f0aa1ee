// The part of sources.h that fetches by URL.
#include "adapters/assets/programs.h"
#include "adapters/assets/sources.h"
#include "adapters/http/download.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

constexpr size_t kLargestChecksums = size_t{1} << 20;

void check_digest(const std::string& url, const std::string& actual, const std::string& expected,
                  std::string_view authority, std::string next) {
  if (actual == expected) return;
  throw Error(ErrorKind::failed, "{} has SHA-256 {}, but {} says {}", http::printable(url), actual, authority, expected)
      .next(std::move(next));
}

// Puts what a URL gives at `file`, and returns its digest.
std::string obtain(const std::string& url, const os::Path& file, const http::Outbound& outbound,
                   const std::string& field) {
  if (!url.starts_with("file://")) {
    const auto sha256 = http::download(url, file, outbound, {.limit = kLargestDownload});
    if (sha256) return *sha256;
    throw Error(ErrorKind::invalid, "{} does not exist (HTTP 404)", http::printable(url))
        .next("correct its url in " + field);
  }
  // A copy, so that what is checked is what is used even if a build replaces the file meanwhile.
  const std::string path = http::file_url_path(url);
  if (std::error_code error; !std::filesystem::copy_file(path, file, error)) {
    throw Error(ErrorKind::invalid, "cannot read {}: {}", path, error.message()).next("correct its url in " + field);
  }
  return os::sha256_of_file(file);
}

}  // namespace

bool is_mirror(std::string_view source) { return source.starts_with("http://") || source.starts_with("https://"); }

std::string on_mirror(std::string mirror, const std::string& path) {
  while (mirror.ends_with('/')) mirror.pop_back();
  return mirror + "/" + path;
}

void fetch_url(const std::string& url, const std::string& sha256, const os::Path& file, const http::Outbound& outbound,
               const std::string& field) {
  check_digest(url, obtain(url, file, outbound, field), sha256, "the spec",
               "if the file is the one you mean, correct its sha256 in " + field);
}

std::string release_url(const std::string& pattern, const Wanted& wanted, const std::string& source) {
  std::string url =
      expand(pattern, {{"name", wanted.asset->name}, {"version", wanted.version.str()}, {"arch", architecture()}});
  return source == "upstream" ? url : on_mirror(source, url.substr(url.find("://") + 3));
}

std::optional<std::string> digest_in(const std::string& checksums, const std::string& file) {
  if (std::string bare = lower(trim(checksums)); is_sha256_hex(bare)) return bare;
  for (const std::string& line : split(checksums, '\n')) {
    const Strings fields = words(line);
    if (fields.size() != 2 || !is_sha256_hex(lower(fields[0]))) continue;
    if (os::Path(fields[1].substr(fields[1].starts_with('*') ? 1 : 0)).filename() == file) return lower(fields[0]);
  }
  return std::nullopt;
}

std::string download_release(const Wanted& wanted, const std::string& source, const os::Path& file,
                             const http::Outbound& outbound, const Report& report) {
  const Asset& asset = *wanted.asset;
  const auto get = [&](const std::string& url, size_t limit) {
    if (const auto sha256 = http::download(url, file, outbound, {.limit = limit})) return *sha256;
    throw Error(ErrorKind::invalid, "{} {} does not exist {} for {}: {} gives HTTP 404", asset.name,
                wanted.version.str(), source == "upstream" ? "upstream" : "on the mirror", architecture(),
                http::printable(url))
        .next(source == "upstream" ? "name a version that was released"
                                   : "check the version, or add it to the mirror with its checksum file");
  };

  report.progress(fmt::format("downloading {} {}", asset.name, wanted.version.str()));
  const std::string url = release_url(asset.url, wanted, source);
  const std::string checksums = release_url(asset.checksums, wanted, source);
  const std::string name = os::Path(url).filename();
  get(checksums, kLargestChecksums);
  std::string text = os::read_file(file);
  const auto published = digest_in(text, name);
  if (!published) {
    throw Error(ErrorKind::failed, "{} holds no SHA-256 for {}", http::printable(checksums), name)
        .next("check that no proxy or login page answers in its place");
  }
  check_digest(url, get(url, kLargestDownload), *published, "its published checksum",
               "try again; if it stays so, the server's copy is damaged or was altered");
  return text;
}

Fetched fetch_release(const Wanted& wanted, const std::string& source, Cache& cache, const Report& report) {
  const Asset& asset = *wanted.asset;
  const os::TempDir scratch = cache.scratch();
  const os::Path file = scratch.path() / "download";
  download_release(wanted, source, file, cache.outbound(), report);
  return with_context(http::printable(release_url(asset.url, wanted, source)), [&] {
    return Fetched{(asset.archive ? take_from_archive : take_executable)(asset, wanted.version, file, cache)};
  });
}

Fetched fetch_override(const Wanted& wanted, Cache& cache, const Report& report) {
  const Asset& asset = *wanted.asset;
  const os::TempDir scratch = cache.scratch();
  const os::Path file = scratch.path() / "download";
  report.progress(fmt::format("fetching {} from {}", asset.name, http::printable(wanted.url)));
  fetch_url(wanted.url, wanted.sha256, file, cache.outbound(), "spec.assets.overrides");

  return with_context(http::printable(wanted.url), [&] {
    Fetched fetched{(is_executable(file) ? take_executable : take_from_archive)(asset, wanted.version, file, cache)};
    const auto own = ask_version(asset, cache.verified(fetched.programs.front().sha256));
    if (!own && !wanted.pinned) {
      throw Error(ErrorKind::invalid, "its {} does not run here, or does not print its version", asset.programs.front())
          .next("add `version` to its entry in spec.assets.overrides");
    }
    // A build from a working tree calls itself 0.0.0.
    if (!own || (wanted.pinned && *own == Version{})) return fetched;
    if (wanted.pinned && *own != wanted.version) {
      throw Error(ErrorKind::invalid, "it is {} {}, but the spec asks for {}", asset.name, own->str(),
                  wanted.version.str())
          .next("correct the version or the url");
    }
    for (Program& program : fetched.programs) program.version = *own;
    return fetched;
  });
}

}  // namespace slipway::assets

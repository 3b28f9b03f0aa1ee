#include "adapters/addons/supplies.h"

#include <algorithm>

#include "adapters/addons/helm.h"
#include "adapters/addons/trees.h"
#include "adapters/assets/bundle.h"
#include "adapters/assets/downloads.h"
#include "adapters/assets/resolve.h"
#include "adapters/assets/sources.h"
#include "adapters/http/download.h"
#include "adapters/os/process.h"
#include "adapters/store/s3/bucket.h"
#include "base/error.h"

namespace slipway::addons {
namespace {

constexpr size_t kLargestFile = size_t{64} << 20;

std::string file_name(const std::string& url) { return os::Path(split(url, '?').front()).filename(); }

// s3://BUCKET/KEY?region=R&endpoint=URL
void download_object(const std::string& url, const http::Outbound& outbound, const assets::Sink& sink) {
  const size_t query = std::min(url.find('?'), url.size());
  const size_t key = std::min(url.find('/', 5), query);
  store::s3::Bucket bucket(
      store::s3::parse_address(url.substr(0, key) + url.substr(query), os::environment, "the channel"), outbound);
  size_t size = 0;
  bucket.download(key < query ? url.substr(key + 1, query - key - 1) : "", [&](std::string_view bytes) {
    size += bytes.size();
    if (size > kLargestFile) throw Error(ErrorKind::invalid, "it is larger than {} MiB", kLargestFile >> 20);
    sink(bytes);
  });
}

}  // namespace

std::string describe(const ChartSource& chart) {
  if (chart.path) return chart.path->path;
  return chart.url.empty() ? fmt::format("{}/{} {}", chart.repository, chart.name, chart.version)
                           : http::printable(chart.url);
}

os::Path Supplies::helm() {
  if (!helm_.empty()) return helm_;
  used.tools.emplace_back("helm");
  return helm_ = outside.cache().verified(assets::resolve_tool(spec, "helm", outside.cache(), outside.report).sha256);
}

std::string Supplies::in_bundle(const std::string& origin) {
  const std::optional<assets::Bundle> bundle = assets::bundle_at(spec.assets.source);
  if (!bundle) return "";
  const auto& files = bundle->contents().files;
  const auto held = std::ranges::find(files, origin, &assets::ListedFile::origin);
  if (held == files.end()) return "";
  bundle->take({held->sha256}, outside.cache(), outside.report);
  return held->sha256;
}

os::Path Supplies::note(const std::string& name, const std::string& origin, const std::string& sha256) {
  if (std::ranges::count(used.files, origin, &assets::ListedFile::origin) == 0)
    used.files.push_back({name, origin, sha256});
  return outside.cache().verified(sha256);
}

os::Path Supplies::file(const std::string& url, const std::string& sha256) {
  assets::Cache& cache = outside.cache();
  if (cache.check(sha256) != assets::Cache::State::good &&
      !assets::take_from_source(sha256, spec.assets.source, cache, outside.report)) {
    outside.report.progress("fetching " + file_name(url));
    const os::TempDir scratch = cache.scratch();
    assets::fetch_url(url, sha256, scratch.path() / "download", cache.outbound(), "spec.addons");
    cache.add_file(scratch.path() / "download");
  }
  return note(file_name(url), http::printable(url), sha256);
}

os::Path Supplies::chart(const ChartSource& chart) {
  if (chart.path) return unchanged(*chart.path);
  if (!chart.url.empty()) return file(chart.url, chart.digest);
  assets::Cache& cache = outside.cache();
  const std::string origin = describe(chart) + (chart.digest.empty() ? "" : " sha256:" + chart.digest);
  const std::string name = fmt::format("{}-{}.tgz", chart.name, chart.version);
  if (const std::string held = in_bundle(origin); !held.empty()) return note(name, origin, held);
  const auto known = assets::recall(cache, "chart " + origin);
  std::string sha256 = known ? known->programs.front().sha256 : chart.digest;
  if (sha256.empty() || (cache.check(sha256) != assets::Cache::State::good &&
                         !assets::take_from_source(sha256, spec.assets.source, cache, outside.report))) {
    const os::Path program = helm();
    outside.report.progress("fetching " + name);
    const os::TempDir scratch = cache.scratch();
    sha256 =
        cache.add_file(pull_chart({program, cache.outbound()}, chart, spec.registries, outside.secret, scratch.path()));
    assets::remember(cache, "chart " + origin, {{{name, {}, sha256}}});
  }
  return note(name, origin, sha256);
}

std::string Supplies::current(const std::string& location) {
  if (location.starts_with('/')) {
    if (os::size_of(location) > off_t{kLargestFile})
      throw Error(ErrorKind::invalid, "{} is larger than {} MiB", location, kLargestFile >> 20);
    return os::read_file(location);
  }
  assets::Cache& cache = outside.cache();
  const std::string origin = http::printable(location);
  std::string sha256 = in_bundle(origin);
  if (sha256.empty() && location.starts_with("s3://")) {
    sha256 = cache.add([&](const assets::Sink& sink) { download_object(location, cache.outbound(), sink); });
  } else if (sha256.empty()) {
    const os::TempDir scratch = cache.scratch();
    if (!http::download(location, scratch.path() / "download", cache.outbound(), {.limit = kLargestFile}))
      throw Error(ErrorKind::invalid, "{} does not exist (HTTP 404)", origin);
    sha256 = cache.add_file(scratch.path() / "download");
  }
  return os::read_file(note(file_name(location), origin, sha256));
}

}  // namespace slipway::addons

#include "adapters/assets/fetch.h"

#include <mutex>

#include "adapters/assets/apt.h"
#include "adapters/http/download.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::assets {
namespace {

constexpr size_t kFetchesAtOnce = 6;

}  // namespace

std::string identity_of(const Wanted& wanted, const std::string& source) {
  const Asset& asset = *wanted.asset;
  const bool released = wanted.url.empty() && source != "packages";
  std::string origin = http::printable(source);
  if (!wanted.url.empty()) {
    origin = "sha256:" + wanted.sha256;
  } else if (!released) {
    const Distribution running = distribution();
    origin = asset.conda_package.empty() ? running.id + " " + running.codename : "conda-forge";
  }
  return fmt::format("{} {} for {} from {}: {}", asset.name, wanted.pinned || released ? wanted.version.str() : "any",
                     architecture(), origin, join(asset.programs, " "));
}

void fetch(const std::vector<Wanted>& list, const std::string& source, Cache& cache, const Report& report,
           const Deliver& deliver) {
  std::mutex mutex;
  const Deliver keep = [&](const Wanted& wanted, const Fetched& fetched) {
    std::scoped_lock lock(mutex);
    deliver(wanted, fetched);
  };
  std::vector<std::function<void()>> jobs;
  std::vector<Wanted> conda;
  std::vector<Wanted> debian;
  for (const Wanted& wanted : list) {
    if (!wanted.url.empty()) {
      jobs.emplace_back([&] { keep(wanted, fetch_override(wanted, cache, report)); });
    } else if (source != "packages") {
      jobs.emplace_back([&] { keep(wanted, fetch_release(wanted, source, cache, report)); });
    } else {
      (wanted.asset->conda_package.empty() ? debian : conda).push_back(wanted);
    }
  }
  if (!conda.empty()) jobs.emplace_back([&] { fetch_from_conda(conda, cache, report, keep); });
  if (!debian.empty()) jobs.emplace_back([&] { fetch_from_debian(debian, cache, report, keep); });
  parallel_for(
      jobs.size(), [&](size_t i) { jobs[i](); }, kFetchesAtOnce);
}

}  // namespace slipway::assets

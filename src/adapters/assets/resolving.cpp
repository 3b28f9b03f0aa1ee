#include "adapters/assets/resolving.h"

#include <memory>

#include "adapters/assets/sources.h"
#include "adapters/http/download.h"
#include "base/error.h"
#include "base/parallel.h"

namespace slipway::assets {
namespace {

constexpr size_t kHashingThreads = 2;

}  // namespace

Report serialized(const Report& report) {
  const auto mutex = std::make_shared<std::mutex>();
  const auto guard = [&](const std::function<void(std::string_view)>& tell) {
    return [mutex, tell](std::string_view line) {
      std::scoped_lock lock(*mutex);
      if (tell) tell(line);
    };
  };
  return {guard(report.progress), guard(report.warning)};
}

std::string reachable(const Spec& spec, const std::string& source) {
  if (source == "upstream" || source == "packages" || source.starts_with('/')) return source;
  if (!is_mirror(source)) {
    throw Error(ErrorKind::invalid, "\"{}\" is not a source of assets", http::printable(source))
        .next("set spec.assets.source to upstream, packages, a mirror's http(s) URL or a bundle's path");
  }
  return http::printable(spec.assets.source) == source ? spec.assets.source : source;
}

std::set<std::string> unusable(const StringMap& labels, const Cache& cache, const Report& report) {
  const std::vector<std::pair<std::string, std::string>> blobs(labels.begin(), labels.end());
  std::vector<Cache::State> states(blobs.size());
  parallel_for(
      blobs.size(), [&](size_t i) { states[i] = cache.check(blobs[i].first); }, kHashingThreads);
  std::set<std::string> digests;
  for (size_t i = 0; i < blobs.size(); ++i) {
    if (states[i] != Cache::State::good) digests.insert(blobs[i].first);
    if (states[i] == Cache::State::damaged) {
      report.warning(fmt::format("the cached {} is damaged, and will be replaced", blobs[i].second));
      cache.discard(blobs[i].first);
    }
  }
  return digests;
}

std::vector<Program> programs_of(const Asset& asset, const AssetSet& set) {
  std::vector<Program> programs = set.programs;
  std::erase_if(programs, [&](const Program& program) {
    return !is_one_of(program.name, asset.programs) && !is_one_of(program.name, asset.optional_programs);
  });
  return programs;
}

}  // namespace slipway::assets

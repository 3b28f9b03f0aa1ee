// fetch_from_debian() of sources.h: which release of a Debian package to take, and from which suite.
#include <sys/stat.h>

#include <set>

#include "adapters/assets/apt.h"
#include "adapters/assets/programs.h"
#include "adapters/assets/sources.h"
#include "adapters/assets/tools.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

class Repositories {
 public:
  Repositories(Cache& cache, const Report& report)
      : cache_(cache), report_(report), scratch_(cache.scratch()), own_(scratch_.path() / "own", cache.outbound()) {
    // apt keeps its unprivileged sandbox only for folders that it can reach.
    ::chmod(scratch_.path().c_str(), 0755);
  }

  Fetched fetch(const Wanted& wanted) {
    offered_.clear();
    const Asset& asset = *wanted.asset;
    if (!asset.prefer) {
      if (auto fetched = from_own(wanted, asset.oldest)) return *fetched;
      refuse(wanted);
    }
    // Only the lists at hand: a refresh is unlikely to bring a newer series.
    const Version enough = wanted.pinned ? wanted.version : asset.prefer->at_least;
    if (choose(own_, wanted, enough) || enough < asset.prefer->at_least) {
      if (auto fetched = from_own(wanted, enough)) return *fetched;
    }
    std::string obstacle = "apt's sources name no Debian mirror";
    std::optional<WallClock::time_point> expiry;
    try {
      if (auto apt = Apt::for_suite(scratch_.path() / asset.name, asset.prefer->suite, cache_.outbound())) {
        expiry = WallClock::now() + kFallbackLifetime;
        if (auto fetched = from_suite(*apt, wanted)) return *fetched;
        obstacle = "it has no such release";
      }
    } catch (const Error& error) {
      if (wanted.pinned) throw;
      obstacle = error.what();
      expiry = WallClock::now() + kFallbackLifetime;
    }
    auto fetched = from_own(wanted, asset.oldest);
    if (!fetched) refuse(wanted);
    if (const Version version = fetched->programs.front().version; version < enough) {
      fetched->warning =
          fmt::format("using this distribution's {0} {1}: {2}. {0} {3}.{4} from Debian {5} was not to be had: {6}",
                      asset.name, version.str(), asset.prefer->otherwise, asset.prefer->at_least.major,
                      asset.prefer->at_least.minor, asset.prefer->suite, obstacle);
      fetched->expiry = expiry;
    }
    return *fetched;
  }

 private:
  // Debian's version string for the release to take.
  std::optional<std::string> choose(const Apt& apt, const Wanted& wanted, const Version& oldest) {
    std::optional<std::string> chosen;
    for (const std::string& release : apt.versions(wanted.asset->debian_packages.front())) {
      const auto version = Version::find(release);
      if (!version || *version < wanted.asset->oldest) continue;
      offered_.insert(*version);
      if (!chosen && *version >= oldest && (!wanted.pinned || *version == wanted.version)) chosen = release;
    }
    return chosen;
  }

  std::optional<Fetched> take(Apt& apt, const Wanted& wanted, const Version& oldest) {
    const auto release = choose(apt, wanted, oldest);
    if (!release) return std::nullopt;
    const Asset& asset = *wanted.asset;
    report_.progress(fmt::format("fetching {} {} with apt", join(asset.debian_packages, ", "), *release));
    const os::Path root = apt.unpack(asset.debian_packages, *release);
    return Fetched{with_context("the package " + asset.debian_packages.front(),
                                [&] { return take_from_folder(asset, *Version::find(*release), root, cache_); })};
  }

  std::optional<Fetched> from_own(const Wanted& wanted, const Version& oldest) {
    if (!own_.refreshed()) {
      try {
        if (auto fetched = take(own_, wanted, oldest)) return fetched;
      } catch (const Error& error) {
        // Stale lists name files that the mirror has dropped.
        if (error.kind() != ErrorKind::unavailable) throw;
      }
      report_.progress("fetching apt's package lists");
      own_.refresh();
    }
    return take(own_, wanted, oldest);
  }

  std::optional<Fetched> from_suite(Apt& apt, const Wanted& wanted) {
    const Asset& asset = *wanted.asset;
    report_.progress(fmt::format("fetching the package lists of Debian {}", asset.prefer->suite));
    apt.refresh();
    auto fetched = take(apt, wanted, asset.prefer->at_least);
    if (fetched && !ask_version(asset, cache_.verified(fetched->programs.front().sha256))) {
      throw Error(ErrorKind::invalid, "{} of Debian {} does not run on this host", asset.name, asset.prefer->suite)
          .next("set spec.assets.source to upstream");
    }
    return fetched;
  }

  [[noreturn]] void refuse(const Wanted& wanted) const {
    if (wanted.pinned && !offered_.empty()) throw not_offered(wanted, "the packages source", offered_);
    throw Error(ErrorKind::invalid, "apt offers no usable release of {}", wanted.asset->debian_packages.front())
        .next("set spec.assets.source to upstream");
  }

  Cache& cache_;
  const Report& report_;
  os::TempDir scratch_;
  Apt own_;
  std::set<Version> offered_;  // of the asset in hand, by every suite that was asked
};

}  // namespace

void fetch_from_debian(const std::vector<Wanted>& list, Cache& cache, const Report& report, const Deliver& deliver) {
  Repositories repositories(cache, report);
  for (const Wanted& wanted : list) deliver(wanted, repositories.fetch(wanted));
}

}  // namespace slipway::assets

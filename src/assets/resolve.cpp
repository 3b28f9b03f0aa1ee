#include "assets/resolve.h"

#include <algorithm>
#include <map>
#include <memory>

#include "assets/downloads.h"
#include "assets/fetch.h"
#include "assets/images.h"
#include "base/error.h"
#include "base/parallel.h"
#include "http/download.h"

namespace slipway::assets {
namespace {

constexpr size_t kHashingThreads = 2;

// Never empty, and safe to call from any thread.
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

// The source with the password that choose_source() masked.
std::string reachable(const Spec& spec, const std::string& source) {
  if (source == "upstream" || source == "packages") return source;
  if (!is_mirror(source)) {
    throw Error(ErrorKind::invalid, "\"{}\" is not a source of assets", http::printable(source))
        .next("set spec.assets.source to upstream, packages or a mirror's http(s) URL");
  }
  return http::printable(spec.assets.source) == source ? spec.assets.source : source;
}

// The digests among `labels` (digest to name) that the cache cannot supply. It warns of each that is damaged.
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
    }
  }
  return digests;
}

std::string identity_of(const ImageRecipe& recipe) {
  return fmt::format("image {} of {} as user {}", recipe.reference(), recipe.program.sha256, recipe.user);
}

// What the index remembers of these assets and of their images, by identity, less any whose blobs are unusable.
std::map<std::string, Fetched> cached(const std::vector<Wanted>& list, const std::string& source, const Cache& cache,
                                      const Report& report) {
  std::map<std::string, Fetched> known;
  StringMap labels;
  const auto look_up = [&](const std::string& identity) {
    const auto fetched = recall(cache, identity);
    if (!fetched) return false;
    for (const Program& program : fetched->programs) labels[program.sha256] = program.name;
    known[identity] = *fetched;
    return true;
  };
  for (const Wanted& wanted : list) {
    const std::string identity = identity_of(wanted, source);
    if (!look_up(identity) || wanted.asset->name != "coredns") continue;
    for (const ImageRecipe& recipe : image_recipes(known[identity].programs.front())) look_up(identity_of(recipe));
  }
  const std::set<std::string> bad = unusable(labels, cache, report);
  std::erase_if(known, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.programs, [&](const Program& blob) { return bad.contains(blob.sha256); });
  });
  return known;
}

Image image_of(const ImageRecipe& recipe, const std::map<std::string, Fetched>& known, Cache& cache) {
  const std::string identity = identity_of(recipe);
  if (known.contains(identity)) return {recipe.name, recipe.reference(), known.at(identity).programs.front().sha256};
  Image image = assemble(recipe, cache);
  remember(cache, identity, {{{recipe.name + " image", recipe.program.version, image.sha256}}});
  return image;
}

// Throws unless the source gave a recorded program's exact bytes again.
void check_same(const Program& recorded, const Fetched& fetched, const std::string& source) {
  const auto now = std::ranges::find(fetched.programs, recorded.name, &Program::name);
  if (now != fetched.programs.end() && now->sha256 == recorded.sha256) return;
  throw Error(ErrorKind::conflict, "the cluster runs {} {} with SHA-256 {}, but {} now gives {}", recorded.name,
              recorded.version.str(), recorded.sha256, source, now == fetched.programs.end() ? "none" : now->sha256)
      .next(fmt::format("copy that file from a node or another host to sha256/{} in the cache", recorded.sha256));
}

}  // namespace

std::string choose_source(const Spec& spec) {
  if (!spec.assets.source.empty()) return http::printable(spec.assets.source);
  return conda_client() ? "packages" : "upstream";
}

AssetSet resolve(const Spec& spec, const std::string& source, Cache& cache, const Report& report) {
  const Report tell = serialized(report);
  const std::string origin = reachable(spec, source);
  const std::vector<Wanted> list = wanted_by(spec);
  std::map<std::string, Fetched> known = cached(list, origin, cache, tell);
  const Deliver keep = [&](const Wanted& wanted, const Fetched& fetched) {
    remember(cache, identity_of(wanted, origin), fetched);
    known[identity_of(wanted, origin)] = fetched;
  };

  for (const Wanted& wanted : list) {
    const auto entry = known.find(identity_of(wanted, origin));
    if (entry == known.end() || !entry->second.expiry || WallClock::now() < *entry->second.expiry) continue;
    try {
      fetch({wanted}, origin, cache, tell, keep);
    } catch (const Error&) {
      // Offline, the second best still serves, and its warning still says why.
      entry->second.expiry = WallClock::now() + kFallbackLifetime;
      keep(wanted, entry->second);
    }
  }
  std::vector<Wanted> missing = list;
  std::erase_if(missing, [&](const Wanted& wanted) { return known.contains(identity_of(wanted, origin)); });
  fetch(missing, origin, cache, tell, keep);

  AssetSet set{.source = http::printable(source)};
  for (const Wanted& wanted : list) {
    const Fetched& fetched = known.at(identity_of(wanted, origin));
    set.programs.insert(set.programs.end(), fetched.programs.begin(), fetched.programs.end());
    if (!fetched.warning.empty()) tell.warning(fetched.warning);
  }
  for (const ImageRecipe& recipe : image_recipes(set.program("coredns"))) {
    set.images.push_back(image_of(recipe, known, cache));
  }
  for (const GroupFile& file : files_to_download(spec))
    set.downloads[file.download_key()] = resolve_download(file, origin, cache, tell);
  return set;
}

AssetSet update(const Spec& from, const AssetSet& assets, const Spec& to, Cache& cache, const Report& report) {
  const std::string source = to.assets.source.empty() && from.assets.source.empty() ? assets.source : choose_source(to);
  const std::vector<Wanted> before = wanted_by(from);
  const std::vector<Wanted> after = wanted_by(to);
  const auto is_same = [&](size_t i) {
    return source == assets.source && std::tie(before[i].version, before[i].pinned, before[i].sha256) ==
                                          std::tie(after[i].version, after[i].pinned, after[i].sha256);
  };
  size_t same = 0;
  while (same < after.size() && is_same(same)) ++same;
  if (same == after.size()) {
    AssetSet kept = assets;
    kept.downloads.clear();
    for (const GroupFile& file : files_to_download(to)) {
      const std::string key = file.download_key();
      kept.downloads[key] = assets.downloads.contains(key)
                                ? assets.downloads.at(key)
                                : resolve_download(file, reachable(to, source), cache, serialized(report));
    }
    return kept;
  }

  const AssetSet fresh = resolve(to, source, cache, report);
  AssetSet merged{fresh.source, {}, assets.images, assets.host_files, fresh.downloads};
  for (size_t i = 0; i < after.size(); ++i) {
    const Asset& asset = *after[i].asset;
    const std::string& first = asset.programs.front();
    const bool stays = is_same(i) || (!after[i].pinned && fresh.program(first).version < assets.program(first).version);
    for (const Program& program : (stays ? assets : fresh).programs) {
      if (is_one_of(program.name, asset.programs) || is_one_of(program.name, asset.optional_programs))
        merged.programs.push_back(program);
    }
  }
  // The other images are made of Slipway's own program, and running pods depend on them.
  if (merged.program("coredns") != assets.program("coredns"))
    *std::ranges::find(merged.images, "coredns", &Image::name) = fresh.image("coredns");
  return merged;
}

void restore(const Spec& spec, const AssetSet& recorded, Cache& cache, const Report& report) {
  const Report tell = serialized(report);
  StringMap labels;
  for (const Program& program : recorded.programs) labels[program.sha256] = program.name;
  for (const Image& image : recorded.images) labels[image.sha256] = image.name + " image";
  for (const auto& [key, sha256] : recorded.downloads) labels[sha256] = "file of a group";
  const std::set<std::string> bad = unusable(labels, cache, tell);
  if (bad.empty()) return;

  for (const GroupFile& file : files_to_download(spec)) {
    const auto entry = recorded.downloads.find(file.download_key());
    if (entry != recorded.downloads.end() && bad.contains(entry->second))
      resolve_download(file, reachable(spec, recorded.source), cache, tell);
  }

  std::map<const Asset*, std::vector<Program>> lost;
  std::vector<Wanted> missing;
  for (Wanted wanted : wanted_by(spec)) {
    for (const Program& program : recorded.programs) {
      const Asset& asset = *wanted.asset;
      const bool own = is_one_of(program.name, asset.programs) || is_one_of(program.name, asset.optional_programs);
      if (own && bad.contains(program.sha256)) lost[&asset].push_back(program);
    }
    if (!lost.contains(wanted.asset)) continue;
    // The recorded version, whatever the catalogue or the repository would choose today.
    wanted.version = lost[wanted.asset].front().version;
    wanted.pinned = true;
    missing.push_back(wanted);
  }
  fetch(missing, reachable(spec, recorded.source), cache, tell, [&](const Wanted& wanted, const Fetched& fetched) {
    for (const Program& program : lost.at(wanted.asset)) {
      check_same(program, fetched, wanted.url.empty() ? "the source " + recorded.source : http::printable(wanted.url));
    }
  });

  for (const ImageRecipe& recipe : image_recipes(recorded.program("coredns"))) {
    const Image& image = recorded.image(recipe.name);
    if (!bad.contains(image.sha256) || assemble(recipe, cache).sha256 == image.sha256) continue;
    throw Error(ErrorKind::conflict,
                "the cluster runs the image {} with SHA-256 {}, which another build of Slipway made", image.reference,
                image.sha256)
        .next(fmt::format("run that build, or copy the archive from a node to sha256/{} in the cache", image.sha256));
  }
  // Any that this release's catalogue does not know.
  for (const std::string& sha256 : bad) with_context(labels[sha256], [&] { return cache.verified(sha256); });
}

Strings warnings_about(const Spec& spec) {
  Strings warnings;
  const Version& release = spec.kubernetes.version;
  if (const Version minor = nearest_minor(release); minor != Version{release.major, release.minor, 0}) {
    warnings.push_back(fmt::format(
        "Kubernetes {}.{} is untested: this release of Slipway does not know it, and uses what it knows for {}.{}",
        release.major, release.minor, minor.major, minor.minor));
  }
  if (spec.assets.source.starts_with("http://")) {
    warnings.push_back(fmt::format("the mirror {} is plain HTTP, so its checksums show damage but not tampering",
                                   http::printable(spec.assets.source)));
  }
  return warnings;
}

}  // namespace slipway::assets

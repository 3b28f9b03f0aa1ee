// restore() of resolve.h.
#include <algorithm>

#include "adapters/assets/bundle.h"
#include "adapters/assets/downloads.h"
#include "adapters/assets/fetch.h"
#include "adapters/assets/images.h"
#include "adapters/assets/resolve.h"
#include "adapters/assets/resolving.h"
#include "adapters/http/download.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

using Digests = std::set<std::string>;

// Throws unless the source gave a recorded program's exact bytes again.
void check_same(const Program& recorded, const Fetched& fetched, const std::string& source) {
  const auto now = std::ranges::find(fetched.programs, recorded.name, &Program::name);
  if (now != fetched.programs.end() && now->sha256 == recorded.sha256) return;
  throw Error(ErrorKind::conflict, "the cluster runs {} {} with SHA-256 {}, but {} now gives {}", recorded.name,
              recorded.version.str(), recorded.sha256, source, now == fetched.programs.end() ? "none" : now->sha256)
      .next(fmt::format("copy that file from a node or another host to sha256/{} in the cache", recorded.sha256));
}

Error not_in_bundle(const std::string& label, const std::string& sha256, const std::string& source) {
  const bool is_gone = source.starts_with('/') && !os::exists(source);
  return Error(ErrorKind::conflict, "the cluster runs {} with SHA-256 {}, which the cache lacks, and {} {}", label,
               sha256, source, is_gone ? "is gone" : "does not have it")
      .next(fmt::format("put back the bundle that it came from, or copy it from a node to sha256/{} in the cache",
                        sha256));
}

void restore_programs(const Spec& spec, const AssetSet& recorded, const Digests& bad, Cache& cache,
                      const Report& report) {
  std::map<const Asset*, std::vector<Program>> lost;
  std::vector<Wanted> missing;
  for (Wanted wanted : wanted_by(spec)) {
    for (const Program& program : programs_of(*wanted.asset, recorded)) {
      if (bad.contains(program.sha256)) lost[wanted.asset].push_back(program);
    }
    if (!lost.contains(wanted.asset)) continue;
    const Program& first = lost[wanted.asset].front();
    if (wanted.url.empty() && recorded.source.starts_with('/'))
      throw not_in_bundle(first.name, first.sha256, recorded.source);
    // The recorded version, whatever the catalogue or the repository would choose today.
    wanted.version = first.version;
    wanted.pinned = true;
    missing.push_back(wanted);
  }
  fetch(missing, reachable(spec, recorded.source), cache, report, [&](const Wanted& wanted, const Fetched& fetched) {
    for (const Program& program : lost.at(wanted.asset)) {
      check_same(program, fetched, wanted.url.empty() ? "the source " + recorded.source : http::printable(wanted.url));
    }
  });
}

void restore_core_images(const AssetSet& recorded, const Digests& bad, Cache& cache) {
  if (recorded.images.empty()) return;
  for (const ImageRecipe& recipe : image_recipes(recorded.program("coredns"))) {
    const Image& image = recorded.image(recipe.name);
    if (!bad.contains(image.sha256) || assemble(recipe, cache).sha256 == image.sha256) continue;
    throw Error(ErrorKind::conflict,
                "the cluster runs the image {} with SHA-256 {}, which another build of Slipway made", image.reference,
                image.sha256)
        .next(fmt::format("run that build, or copy the archive from a node to sha256/{} in the cache", image.sha256));
  }
}

}  // namespace

void restore(const Spec& spec, const AssetSet& recorded, Cache& cache, const Report& report) {
  const Report tell = serialized(report);
  StringMap labels;
  for (const Program& program : recorded.programs) labels[program.sha256] = program.name;
  for (const Program& file : recorded.host_files) labels[file.sha256] = file.name;
  for (const Image& image : recorded.images) labels[image.sha256] = image.name + " image";
  for (const auto& [key, sha256] : recorded.downloads) labels[sha256] = "file of a group";
  Digests bad = unusable(labels, cache, tell);

  // They differ in a rollback, whose bundle may since have been moved.
  for (const std::string& source : {recorded.source, spec.assets.source}) {
    if (bad.empty() || !source.starts_with('/') || !os::exists(source)) continue;
    Bundle(source).take(bad, cache, tell);
    std::erase_if(bad, [&](const std::string& sha256) { return cache.check(sha256) == Cache::State::good; });
  }
  if (bad.empty()) return;

  restore_programs(spec, recorded, bad, cache, tell);
  restore_core_images(recorded, bad, cache);
  for (const GroupFile& file : files_to_download(spec)) {
    const auto entry = recorded.downloads.find(file.download_key());
    if (entry != recorded.downloads.end() && bad.contains(entry->second))
      resolve_download(file, reachable(spec, recorded.source), cache, tell);
  }
  // What only a bundle gives, and any that this release's catalogue does not know.
  for (const std::string& sha256 : bad) {
    if (cache.check(sha256) != Cache::State::good) throw not_in_bundle(labels[sha256], sha256, recorded.source);
  }
}

}  // namespace slipway::assets

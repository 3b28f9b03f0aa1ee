// update() of resolve.h.
#include <algorithm>

#include "adapters/assets/downloads.h"
#include "adapters/assets/images.h"
#include "adapters/assets/placement.h"
#include "adapters/assets/resolve.h"
#include "adapters/assets/resolving.h"

namespace slipway::assets {
namespace {

bool is_same(const Wanted& before, const Wanted& after) {
  return std::tie(before.version, before.pinned, before.sha256) == std::tie(after.version, after.pinned, after.sha256);
}

// Whether the archive could still be put on a node.
bool is_to_be_had(const Image& image, const AssetSet& set, const Cache& cache) {
  return cache.check(image.sha256) == Cache::State::good ||
         std::ranges::any_of(image_recipes(set.program("coredns")), [&](const ImageRecipe& recipe) {
           return recipe.reference() == core_reference(image, "", cache);
         });
}

// Takes from `fresh` the programs that are to change, and the core images that go with them.
void merge(const Spec& from, const Spec& to, const AssetSet& fresh, AssetSet& set, const Cache& cache) {
  const AssetSet old = set;
  const std::vector<Wanted> before = wanted_by(from);
  const std::vector<Wanted> after = wanted_by(to);
  // A bundle is taken whole, since the one that had its path before is gone.
  const bool same_source = fresh.source == old.source && !to.assets.is_bundle();
  set.source = fresh.source;
  set.programs.clear();
  for (size_t i = 0; i < after.size(); ++i) {
    const Asset& asset = *after[i].asset;
    const std::string& first = asset.programs.front();
    const bool stays = (same_source && is_same(before[i], after[i])) ||
                       (!after[i].pinned && fresh.program(first).version < old.program(first).version);
    for (const Program& program : programs_of(asset, stays ? old : fresh)) set.programs.push_back(program);
  }
  if (!fresh.host_files.empty()) set.host_files = fresh.host_files;
  for (Image& image : set.images) {
    // The others are made of Slipway's own program, and running pods depend on them.
    const bool changes = image.name == "coredns" ? set.program("coredns") != old.program("coredns")
                                                 : to.assets.is_bundle() && !is_to_be_had(image, old, cache);
    if (changes) image = fresh.image(image.name);
  }
}

void keep_pod_image(const std::string& written, const AssetSet& old, AssetSet& set) {
  const auto mapped = old.pod_images.find(written);
  if (mapped != old.pod_images.end()) set.pod_images.insert(*mapped);
  const auto loaded =
      std::ranges::find(old.images, mapped == old.pod_images.end() ? written : mapped->second, &Image::reference);
  if (loaded != old.images.end() && std::ranges::count(set.images, *loaded) == 0) set.images.push_back(*loaded);
}

}  // namespace

AssetSet update(const Spec& from, const AssetSet& assets, const Spec& to, Cache& cache, const Report& report,
                const Secrets& secrets) {
  const Report tell = serialized(report);
  const std::string source = to.assets.source.empty() && from.assets.source.empty() ? assets.source : choose_source(to);
  AssetSet set{assets.source, assets.programs, assets.images, assets.host_files};
  std::erase_if(set.images, [](const Image& image) { return !is_core(image); });
  const bool asks_again = source != assets.source || !std::ranges::equal(wanted_by(from), wanted_by(to), is_same);
  if (asks_again) merge(from, to, resolve_as_built(to, source, cache, tell), set, cache);

  const std::string& repository = to.assets.image_repository;
  if (!repository.empty() && from.assets.image_repository.empty())
    restore(to, {set.source, {set.program("coredns")}, set.images}, cache, report);
  for (Image& image : set.images) image.reference = core_reference(image, repository, cache);

  for (const GroupFile& file : files_to_download(to)) {
    const std::string key = file.download_key();
    set.downloads[key] = assets.downloads.contains(key) ? assets.downloads.at(key)
                                                        : resolve_download(file, reachable(to, source), cache, tell);
  }

  const std::set<std::string> placed = static_pod_images(from);
  for (const std::string& written : static_pod_images(to)) {
    if (!asks_again && repository == from.assets.image_repository && placed.contains(written)) {
      keep_pod_image(written, assets, set);
    } else {
      const std::string pinned = assets.pod_images.contains(written) ? assets.pod_images.at(written) : "";
      place_pod_image(to, written, pinned, set, cache, tell, secrets);
    }
  }
  return set;
}

}  // namespace slipway::assets

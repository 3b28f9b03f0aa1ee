#include "adapters/assets/resolve.h"

#include <algorithm>
#include <map>

#include "adapters/assets/bundle.h"
#include "adapters/assets/downloads.h"
#include "adapters/assets/fetch.h"
#include "adapters/assets/images.h"
#include "adapters/assets/placement.h"
#include "adapters/assets/resolving.h"
#include "adapters/http/download.h"
#include "adapters/os/process.h"
#include "base/error.h"

namespace slipway::assets {
namespace {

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

// Takes the bundle's programs, core images and host files into the cache. Returns the assets that it does not have.
std::vector<Wanted> unpack(const Bundle& bundle, const Spec& spec, Cache& cache, const Report& report) {
  bundle.check_fits(spec);
  std::vector<Wanted> others;
  StringMap labels;
  for (const Wanted& wanted : wanted_by(spec)) {
    if (const Release* release = bundle.release_for(wanted)) {
      for (const Program& program : release->programs) labels[program.sha256] = program.name;
    } else {
      others.push_back(wanted);
    }
  }
  for (const Program& file : bundle.contents().host_files) labels[file.sha256] = file.name;
  for (const ListedImage& image : bundle.contents().images) {
    if (!image.name.empty()) labels[image.sha256] = image.name + " image";
  }
  bundle.take(unusable(labels, cache, report), cache, report);
  return others;
}

}  // namespace

std::string choose_source(const Spec& spec) {
  if (!spec.assets.source.empty()) return http::printable(spec.assets.source);
  return conda_client() && os::find_program("apt-get") ? "packages" : "upstream";
}

AssetSet resolve_as_built(const Spec& spec, const std::string& source, Cache& cache, const Report& report) {
  const std::string origin = reachable(spec, source);
  const std::optional<Bundle> bundle = bundle_at(source);
  const std::vector<Wanted> list = bundle ? unpack(*bundle, spec, cache, report) : wanted_by(spec);
  std::map<std::string, Fetched> known = cached(list, origin, cache, report);
  const Deliver keep = [&](const Wanted& wanted, const Fetched& fetched) {
    remember(cache, identity_of(wanted, origin), fetched);
    known[identity_of(wanted, origin)] = fetched;
  };

  for (const Wanted& wanted : list) {
    const auto entry = known.find(identity_of(wanted, origin));
    if (entry == known.end() || !entry->second.expiry || WallClock::now() < *entry->second.expiry) continue;
    try {
      fetch({wanted}, origin, cache, report, keep);
    } catch (const Error&) {
      // Offline, the second best still serves, and its warning still says why.
      entry->second.expiry = WallClock::now() + kFallbackLifetime;
      keep(wanted, entry->second);
    }
  }
  std::vector<Wanted> missing = list;
  std::erase_if(missing, [&](const Wanted& wanted) { return known.contains(identity_of(wanted, origin)); });
  fetch(missing, origin, cache, report, keep);

  AssetSet set{.source = http::printable(source)};
  for (const Wanted& wanted : wanted_by(spec)) {
    const Release* held = bundle ? bundle->release_for(wanted) : nullptr;
    const Fetched fetched = held != nullptr ? Fetched{held->programs} : known.at(identity_of(wanted, origin));
    set.programs.insert(set.programs.end(), fetched.programs.begin(), fetched.programs.end());
    if (!fetched.warning.empty()) report.warning(fetched.warning);
  }
  for (const ImageRecipe& recipe : image_recipes(set.program("coredns"))) {
    // The bundle's are used whichever build made them, unless an override has replaced the program inside.
    const ListedImage* held = bundle ? bundle->core_image(recipe.name) : nullptr;
    const bool fits = held != nullptr && (recipe.name != "coredns" || held->reference == recipe.reference());
    set.images.push_back(fits ? Image{held->name, held->reference, held->sha256} : image_of(recipe, known, cache));
  }
  if (bundle) set.host_files = bundle->contents().host_files;
  return set;
}

AssetSet resolve(const Spec& spec, const std::string& source, Cache& cache, const Report& report,
                 const Secrets& secrets) {
  if (spec.is_existing()) return {http::printable(source), {resolve_tool(spec, "kubectl", cache, report)}};
  const Report tell = serialized(report);
  AssetSet set = resolve_as_built(spec, source, cache, tell);
  for (Image& image : set.images) image.reference = core_reference(image, spec.assets.image_repository, cache);
  for (const GroupFile& file : files_to_download(spec))
    set.downloads[file.download_key()] = resolve_download(file, reachable(spec, source), cache, tell);
  for (const std::string& written : static_pod_images(spec))
    place_pod_image(spec, written, "", set, cache, tell, secrets);
  return set;
}

std::vector<Program> cached_programs(const Spec& spec, const Cache& cache) {
  const std::string source = reachable(spec, choose_source(spec));
  const std::optional<Bundle> bundle = bundle_at(source);
  std::vector<Program> programs;
  for (const Wanted& wanted : wanted_by(spec)) {
    const Release* held = bundle ? bundle->release_for(wanted) : nullptr;
    const auto fetched = held != nullptr ? Fetched{held->programs} : recall(cache, identity_of(wanted, source));
    if (fetched) programs.insert(programs.end(), fetched->programs.begin(), fetched->programs.end());
  }
  std::erase_if(programs, [&](const Program& program) { return !cache.has(program.sha256); });
  return programs;
}

Program resolve_tool(const Spec& spec, const std::string& name, Cache& cache, const Report& report) {
  const Report tell = serialized(report);
  const Wanted wanted = wanted_tool(spec, name);
  const std::string source = reachable(spec, choose_source(spec));
  const std::optional<Bundle> bundle = bundle_at(source);
  if (const Release* held = bundle ? bundle->release_for(wanted) : nullptr) {
    bundle->take({held->programs.front().sha256}, cache, tell);
    return held->programs.front();
  }
  const std::string identity = identity_of(wanted, source);
  std::map<std::string, Fetched> known = cached({wanted}, source, cache, tell);
  if (!known.contains(identity)) {
    fetch({wanted}, source, cache, tell,
          [&](const Wanted&, const Fetched& fetched) { remember(cache, identity, known[identity] = fetched); });
  }
  return known.at(identity).programs.front();
}

Strings warnings_about(const Spec& spec) {
  Strings warnings;
  const Version& release = spec.kubernetes.version;
  if (const Version minor = nearest_minor(release);
      !spec.is_existing() && minor != Version{release.major, release.minor, 0}) {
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

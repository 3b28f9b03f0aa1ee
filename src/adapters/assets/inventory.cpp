#include "adapters/assets/inventory.h"

#include <algorithm>

#include "adapters/assets/bundle.h"
#include "adapters/assets/downloads.h"
#include "adapters/assets/host_programs.h"
#include "adapters/assets/oci_archive.h"
#include "adapters/assets/placement.h"
#include "adapters/assets/registries.h"
#include "adapters/assets/resolve.h"
#include "adapters/assets/resolving.h"
#include "adapters/assets/sources.h"
#include "adapters/http/download.h"

namespace slipway::assets {
namespace {

std::string origin_of(Wanted wanted, const Version& version, const std::string& source) {
  const Asset& asset = *wanted.asset;
  if (!wanted.url.empty()) return http::printable(wanted.url);
  wanted.version = version;
  if (source != "packages") return http::printable(release_url(asset.url, wanted, source));
  return asset.conda_package.empty() ? "apt " + join(asset.debian_packages, ", ")
                                     : "conda-forge " + asset.conda_package;
}

Release release_of(const Wanted& wanted, const AssetSet& set, const std::optional<Bundle>& bundle) {
  if (const Release* held = bundle ? bundle->release_for(wanted) : nullptr) return *held;
  const std::vector<Program> programs = programs_of(*wanted.asset, set);
  return {wanted.asset->name, origin_of(wanted, programs.front().version, set.source), wanted.sha256, programs};
}

}  // namespace

Inventory take_inventory(const Spec& spec, Depth depth, Cache& cache, const Report& report, const Secrets& secrets,
                         const Extras& extras) {
  const Report tell = serialized(report);
  const std::string source = choose_source(spec);
  const std::optional<Bundle> bundle = bundle_at(source);
  const AssetSet set = resolve_as_built(spec, source, cache, tell);
  Inventory inventory{spec.kubernetes.version, architecture(), {}, set.host_files};
  for (const Wanted& wanted : wanted_by(spec)) inventory.releases.push_back(release_of(wanted, set, bundle));
  for (const std::string& tool : extras.tools)
    inventory.releases.push_back(
        release_of(wanted_tool(spec, tool), {set.source, {resolve_tool(spec, tool, cache, tell)}}, bundle));

  inventory.files = extras.files;
  for (const GroupFile& file : files_to_download(spec)) {
    // The member is taken out now, so that a wrong one is not first noticed inside the gap.
    resolve_download(file, reachable(spec, source), cache, tell);
    fetch_download(file, reachable(spec, source), cache, tell);
    inventory.files.push_back({file.path, http::printable(file.url), file.sha256});
  }

  for (const Image& image : set.images)
    inventory.images.push_back({image.name, image.reference, digest_of(cache.verified(image.sha256)), image.sha256});
  const Registries registries(spec, secrets, cache);
  std::set<std::string> pulled = static_pod_images(spec);
  pulled.insert(extras.images.begin(), extras.images.end());
  for (const std::string& written : pulled) {
    ImageName name = parse_image_name(written);
    if (std::ranges::count(inventory.images, name.str(), &ListedImage::reference) > 0) continue;
    if (const ListedImage* held = bundle ? bundle->pod_image(name) : nullptr) {
      bundle->take({held->sha256}, cache, tell);
      inventory.images.push_back({"", name.str(), held->digest, held->sha256});
      continue;
    }
    ListedImage& image = inventory.images.emplace_back(ListedImage{.reference = name.str()});
    if (name.digest.empty()) name.digest = registries.look_up(name);
    image.digest = name.digest;
    if (depth != Depth::names) image.sha256 = registries.pull(name, tell);
  }

  if (depth == Depth::host_programs && inventory.host_files.empty())
    inventory.host_files = gather_host_programs(cache, tell);
  return inventory;
}

}  // namespace slipway::assets

#include "adapters/assets/placement.h"

#include <algorithm>

#include "adapters/assets/bundle.h"
#include "adapters/assets/images.h"
#include "adapters/assets/oci_archive.h"
#include "adapters/assets/registries.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

// Returns the digest that nodes are to pull, which is the tag's own if none is wanted.
std::string confirm(const Registries& registries, ImageName mirrored, const std::string& wanted, const Report& report) {
  report.progress("checking " + mirrored.repository());
  mirrored.digest = wanted.empty() ? registries.look_up(mirrored) : wanted;
  try {
    registries.check(mirrored);
  } catch (const Error& error) {
    // Nodes may reach a registry that this host cannot, and they check the digest themselves.
    if (error.kind() != ErrorKind::unavailable) throw;
    report.warning(fmt::format("not checked: {}", error.what()));
  }
  return mirrored.digest;
}

}  // namespace

bool is_core(const Image& image) { return !contains(image.name, "/"); }

std::string core_reference(const Image& image, const std::string& repository, const Cache& cache) {
  const ImageName now = parse_image_name(image.reference);
  std::string built = ImageName{kOwnRegistry, image.name, now.tag}.str();
  if (repository.empty()) return built;
  return remap_image(built, repository, now.digest.empty() ? digest_of(cache.verified(image.sha256)) : now.digest);
}

std::set<std::string> static_pod_images(const Spec& spec) {
  std::set<std::string> images;
  for (const NodeGroup& group : spec.node_groups) {
    for (const FreeForm& text : group.static_pods) {
      const Json pod = parse_json(text.json);
      for (const char* list : {"/spec/initContainers", "/spec/containers"}) {
        for (const Json& container : dig(pod, list)) {
          if (dig_text(container, "/imagePullPolicy") != "Never") images.insert(dig_text(container, "/image"));
        }
      }
    }
  }
  images.erase("");
  return images;
}

void place_pod_image(const Spec& spec, const std::string& written, const std::string& pinned, AssetSet& set,
                     Cache& cache, const Report& report, const Secrets& secrets) {
  const std::string& repository = spec.assets.image_repository;
  const std::optional<Bundle> bundle = bundle_at(set.source);
  if (repository.empty() && !bundle) return;
  const ImageName name = with_context("a static pod", [&] { return parse_image_name(written); });
  const ListedImage* held = bundle ? bundle->pod_image(name) : nullptr;
  std::string digest = held != nullptr ? held->digest : name.digest;
  if (digest.empty() && !pinned.empty()) digest = parse_image_name(pinned).digest;

  if (!repository.empty()) {
    const ImageName mirrored = parse_image_name(remap_image(written, repository));
    digest = confirm(Registries(spec, secrets, cache), mirrored, digest, report);
  } else if (held != nullptr) {
    bundle->take({held->sha256}, cache, report);
    const Image loaded{name.repository(), remap_image(written, "", digest), held->sha256};
    if (std::ranges::count(set.images, loaded) == 0) set.images.push_back(loaded);
  } else {
    report.warning(fmt::format("the bundle {} lacks the image {}, so nodes will have to pull it", set.source, written));
    return;
  }
  if (std::string rendered = remap_image(written, repository, digest); rendered != written)
    set.pod_images[written] = std::move(rendered);
}

}  // namespace slipway::assets

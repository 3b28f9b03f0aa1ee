// One tar that holds all of a cluster's assets: bundle.json, its checksum, then each blob as sha256/DIGEST.
#pragma once

#include <optional>
#include <set>

#include "adapters/assets/catalog.h"
#include "adapters/assets/image_name.h"
#include "adapters/assets/inventory.h"

namespace slipway::assets {

// Every failure is an Error of kind `invalid` that names the bundle.
class Bundle {
 public:
  // Reads only the list of contents.
  explicit Bundle(os::Path path);
  const Inventory& contents() const { return contents_; }

  // Throws unless it is for the spec's Kubernetes release and for this architecture.
  void check_fits(const Spec& spec) const;
  // Null for an override whose URL gives something else. Throws if it has another version than one that is pinned.
  const Release* release_for(const Wanted& wanted) const;
  // Each is null if it holds no such image.
  const ListedImage* core_image(const std::string& name) const;
  const ListedImage* pod_image(const ImageName& name) const;

  // Puts in the cache those of the blobs that it holds and the cache lacks.
  void take(const std::set<std::string>& digests, Cache& cache, const Report& report) const;

 private:
  os::Path path_;
  Inventory contents_;
};

// Nothing for a source of another kind.
std::optional<Bundle> bundle_at(const std::string& source);

// Throws unless `path` is free or is a bundle, in a folder that exists.
void check_bundle_destination(const os::Path& path);
// The cache must hold every blob. The same inventory gives the same bytes. Returns their SHA-256.
std::string write_bundle(const Inventory& inventory, const Cache& cache, const os::Path& path);

}  // namespace slipway::assets

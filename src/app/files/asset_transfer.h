// Listing a spec's assets and taking them elsewhere. Of the store, only secrets are read, and no lock is taken.
#pragma once

#include "adapters/assets/file_mirror.h"
#include "adapters/assets/inventory.h"
#include "adapters/store/location.h"
#include "engine/ports/world.h"

namespace slipway::app {

class AssetTransfer {
 public:
  // From now on this process uses the spec's proxy and CAs.
  AssetTransfer(Spec spec, const store::Location& store_root, ports::Progress& progress);

  assets::Inventory list();
  // Returns the file's SHA-256.
  std::string bundle(const os::Path& file);
  // Returns the names that the images have there.
  Strings fill_registry(const std::string& repository);
  assets::MirroredFiles fill_folder(const os::Path& folder);

 private:
  assets::Extras extras();

  Spec spec_;
  assets::Secrets secrets_;
  assets::Report report_;
  assets::Cache cache_;
};

}  // namespace slipway::app

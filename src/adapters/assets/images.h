// The cluster's own images, each one static program in an OCI archive. The same program gives the same bytes.
#pragma once

#include <string>
#include <vector>

#include "adapters/assets/cache.h"
#include "core/model/assets.h"

namespace slipway::assets {

// No such registry exists.
constexpr const char* kOwnRegistry = "slipway.local";

struct ImageRecipe {
  std::string name;  // also the entrypoint, at the root
  int user = 0;
  Program program;

  // slipway.local/NAME:VERSION-DIGEST, so that a new build is a new name.
  std::string reference() const;
};

// "pause", "coredns" and "probe".
std::vector<ImageRecipe> image_recipes(const Program& coredns);

// Stores the archive in the cache, which must hold the program unless that is built in.
Image assemble(const ImageRecipe& recipe, Cache& cache);

}  // namespace slipway::assets

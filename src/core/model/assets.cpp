#include "core/model/assets.h"

#include <algorithm>

#include "base/error.h"

namespace slipway {
namespace {

template <typename Asset>
const Asset& named(const std::vector<Asset>& assets, std::string_view name) {
  const auto found = std::ranges::find(assets, name, &Asset::name);
  if (found == assets.end()) throw Error(ErrorKind::failed, "the cluster's assets lack {}", name);
  return *found;
}

}  // namespace

const Program& AssetSet::program(std::string_view name) const { return named(programs, name); }

const Image& AssetSet::image(std::string_view name) const { return named(images, name); }

}  // namespace slipway

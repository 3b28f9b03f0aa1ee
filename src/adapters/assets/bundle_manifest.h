// A bundle's first member, which lists the rest.
#pragma once

#include "adapters/assets/inventory.h"

namespace slipway::assets {

std::string write_manifest(const Inventory& inventory);
// Throws if the text is of a later format, which may differ in every other way.
void check_manifest_format(const std::string& text);
// Every name and digest in the result is safe to use in a path.
Inventory read_manifest(const std::string& text);

}  // namespace slipway::assets

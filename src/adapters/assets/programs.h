// Taking an asset's programs into the cache from what was fetched, and learning about one of them.
#pragma once

#include <optional>
#include <vector>

#include "adapters/assets/cache.h"
#include "adapters/assets/catalog.h"
#include "core/model/assets.h"

namespace slipway::assets {

// Each gives the programs in the catalogue's order, and throws if one that the asset needs is absent.
std::vector<Program> take_from_folder(const Asset& asset, const Version& version, const os::Path& root, Cache& cache);
std::vector<Program> take_from_archive(const Asset& asset, const Version& version, const os::Path& tar, Cache& cache);
std::vector<Program> take_executable(const Asset& asset, const Version& version, const os::Path& file, Cache& cache);

// Whether it begins as an ELF program or a script does.
bool is_executable(const os::Path& file);
// Runs the asset's first program to ask. Nothing if it does not run here, or does not say.
std::optional<Version> ask_version(const Asset& asset, const os::Path& program);

}  // namespace slipway::assets

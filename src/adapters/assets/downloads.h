// The files of node groups that come from a URL.
#pragma once

#include <vector>

#include "adapters/assets/cache.h"
#include "adapters/assets/report.h"
#include "core/model/spec.h"

namespace slipway::assets {

// One for each download_key().
std::vector<GroupFile> files_to_download(const Spec& spec);

// Makes sure that the cache holds all that the file's URL gives, under the file's `sha256`. A `source` that is a mirror
// or a bundle is asked first.
void fetch_download(const GroupFile& file, const std::string& source, Cache& cache, const Report& report);

// Only the asking of such a source. Returns whether the cache then has it.
bool take_from_source(const std::string& sha256, const std::string& source, Cache& cache, const Report& report);

// The digest of what goes on nodes, which is then in the cache.
std::string resolve_download(const GroupFile& file, const std::string& source, Cache& cache, const Report& report);

}  // namespace slipway::assets

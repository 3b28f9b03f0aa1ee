// The ways to fetch an asset into the cache. Each fails if it cannot give a version that is pinned.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "adapters/assets/cache.h"
#include "adapters/assets/catalog.h"
#include "adapters/assets/index.h"
#include "adapters/assets/report.h"

namespace slipway::assets {

// Takes each asset as soon as it is in the cache, so that a later failure loses none of the work.
using Deliver = std::function<void(const Wanted&, const Fetched&)>;

constexpr size_t kLargestDownload = size_t{2} << 30;

bool is_mirror(std::string_view source);
std::string on_mirror(std::string mirror, const std::string& path);

// Puts what an http, https or file URL gives at `file`, and checks its digest. `field` is where the spec names both.
void fetch_url(const std::string& url, const std::string& sha256, const os::Path& file, const http::Outbound& outbound,
               const std::string& field);

// One of the catalogue's URL patterns, filled in. `source` is "upstream" or a mirror's URL.
std::string release_url(const std::string& pattern, const Wanted& wanted, const std::string& source);
// Projects publish a bare digest, or sha256sum's lines, perhaps inside a PGP signature.
std::optional<std::string> digest_in(const std::string& checksums, const std::string& file);
// Puts the project's own release at `file`, checked against its published checksum file, whose text it returns.
std::string download_release(const Wanted& wanted, const std::string& source, const os::Path& file,
                             const http::Outbound& outbound, const Report& report);
// The programs of that release.
Fetched fetch_release(const Wanted& wanted, const std::string& source, Cache& cache, const Report& report);
// What an override's URL gives, checked against the spec's digest.
Fetched fetch_override(const Wanted& wanted, Cache& cache, const Report& report);

// micromamba, mamba or conda.
std::optional<os::Path> conda_client();
void fetch_from_conda(const std::vector<Wanted>& list, Cache& cache, const Report& report, const Deliver& deliver);

void fetch_from_debian(const std::vector<Wanted>& list, Cache& cache, const Report& report, const Deliver& deliver);

// How long a second best is used before the best is tried again.
constexpr Duration kFallbackLifetime = 1h;

}  // namespace slipway::assets

// The cache's memory of which blobs a request gave, so that asking again needs no network. It is only a shortcut: an
// entry that is lost or unreadable costs one more fetch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/assets/cache.h"
#include "base/time.h"
#include "core/model/assets.h"

namespace slipway::assets {

struct Fetched {
  std::vector<Program> programs;
  std::string warning;                          // to repeat at each use
  std::optional<WallClock::time_point> expiry;  // of a second best: when to try for the best again
};

// `identity` is any text that tells one request from another.
std::optional<Fetched> recall(const Cache& cache, const std::string& identity);
void remember(const Cache& cache, const std::string& identity, const Fetched& fetched);

}  // namespace slipway::assets

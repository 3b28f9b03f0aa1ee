// A cluster's files in a bucket, as its head names them.
#pragma once

#include "adapters/store/objects.h"

namespace slipway::store::s3 {

// `folder` is below the store's prefix, and ends in a slash.
std::unique_ptr<Objects> open_objects(const BucketAddress& address, const std::string& folder, Duration lease);

}  // namespace slipway::store::s3

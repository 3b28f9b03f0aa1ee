// Where a store is.
#pragma once

#include <optional>

#include "adapters/os/files.h"

namespace slipway::store {

struct BucketAddress {
  std::string bucket;
  std::string prefix;  // empty, or ending in a slash
  std::string region;
  std::string endpoint;  // empty for AWS itself
  bool operator==(const BucketAddress&) const = default;
};

class Location {
 public:
  explicit Location(os::Path folder) : folder_(std::move(folder)) {}
  explicit Location(BucketAddress bucket) : bucket_(std::move(bucket)) {}

  // For messages.
  std::string str() const;
  // What --state takes to mean this store, whatever the environment says of regions and endpoints.
  std::string in_full() const;
  // Nothing for a store that is not on this host.
  std::optional<os::Path> folder() const { return folder_; }
  const std::optional<BucketAddress>& bucket() const { return bucket_; }

 private:
  std::optional<os::Path> folder_;
  std::optional<BucketAddress> bucket_;
};

// `chosen`, else $SLIPWAY_STATE, else slipway under $XDG_STATE_HOME or ~/.local/state.
Location locate(const std::string& chosen);

}  // namespace slipway::store

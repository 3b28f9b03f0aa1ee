// Where a store is.
#pragma once

#include <optional>

#include "os/files.h"

namespace slipway::store {

class Location {
 public:
  explicit Location(os::Path folder) : folder_(std::move(folder)) {}

  // For messages.
  std::string str() const { return folder_; }
  // Nothing for a store that is not on this host.
  std::optional<os::Path> folder() const { return folder_; }

 private:
  os::Path folder_;
};

}  // namespace slipway::store

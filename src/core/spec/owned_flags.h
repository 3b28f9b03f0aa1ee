// The flags that extraArgs may not set, because other parts of the cluster depend on Slipway's value.
#pragma once

#include <span>
#include <string_view>

namespace slipway::spec {

struct OwnedFlag {
  std::string_view section;  // of the spec
  std::string_view name;     // a final "*" stands for any ending
  std::string_view instead;  // the field to use, if there is one
  std::string_view reason;   // otherwise
};

std::span<const OwnedFlag> owned_flags();

}  // namespace slipway::spec

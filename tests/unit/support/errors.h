// Asserting on what a call throws.
#pragma once

#include <gmock/gmock.h>

#include "base/error.h"

namespace slipway {

inline auto Fails(ErrorKind kind, const std::string& part) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind), testing::Property(&Error::what, testing::HasSubstr(part))));
}

}  // namespace slipway

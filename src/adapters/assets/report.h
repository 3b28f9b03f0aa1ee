// How fetching tells the user what it is doing.
#pragma once

#include <functional>
#include <string_view>

namespace slipway::assets {

// Either may be empty. They are called from any thread, one call at a time.
struct Report {
  std::function<void(std::string_view)> progress;
  std::function<void(std::string_view)> warning;
};

}  // namespace slipway::assets

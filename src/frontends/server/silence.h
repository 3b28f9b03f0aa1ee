// Progress that nobody is watching.
#pragma once

#include "engine/ports/world.h"

namespace slipway::server {

struct Silence : ports::Progress {
  void update(const std::string&, const std::string&) override {}
  void warn(const std::string&) override {}
  void relay(const std::string&, const std::string&) override {}
};

}  // namespace slipway::server

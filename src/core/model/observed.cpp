#include "core/model/observed.h"

#include <array>

namespace slipway {

std::string_view state_name(ComponentState state) {
  return std::array{"running", "waiting", "crashing", "stopping"}.at(static_cast<size_t>(state));
}

}  // namespace slipway

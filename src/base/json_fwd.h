// Names the JSON type for headers, without the cost of its definition. Objects keep the order of their keys.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace slipway {

using Json = nlohmann::ordered_json;

}  // namespace slipway

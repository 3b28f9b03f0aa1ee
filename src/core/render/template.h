// Fills in the YAML files under manifests/.
#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "core/model/spec.h"

namespace slipway::render {

// The documents of manifests/NAME. A scalar that is just ${key} becomes that value, of whatever type; inside longer
// text it must be a string. This happens after parsing, so a value can never be read as YAML.
std::vector<Json> fill(const std::string& name, const Json& values);

// The one document of manifests/node/NAME, with each of `overlays` merged over it, as a file's text.
std::string config_text(const std::string& name, const Json& values, const std::vector<FreeForm>& overlays = {});

// manifests/node/NAME as an overlay.
FreeForm overlay(const std::string& name);

}  // namespace slipway::render

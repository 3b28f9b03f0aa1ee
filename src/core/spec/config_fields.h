// The fields that the components' own config files have. A kubelet, kube-proxy and containerd ignore any other.
#pragma once

#include <functional>
#include <optional>

#include "core/model/spec.h"

namespace slipway::spec {

struct UnknownConfigField {
  std::string path;     // in the spec
  std::string message;  // with the path, and a suggestion
};

// The bytes of one of the spec's programs, or nothing if it is not at hand. A field that catalog/config_fields.json
// cannot judge is known if the program has its name anywhere, and is given the benefit of the doubt without one.
using ReadProgram = std::function<std::optional<std::string>(const std::string& name)>;

std::vector<UnknownConfigField> unknown_config_fields(const Spec& spec, const ReadProgram& read_program);
// The same for containerd.config, which only the program can judge.
std::vector<UnknownConfigField> unknown_containerd_fields(const Spec& spec, const ReadProgram& read_program);

// "; did you mean ...?", or "" if none of the choices is close.
std::string suggestion(const std::string& typed, const Strings& choices);

}  // namespace slipway::spec

// Every field of a cluster file. Defaults are the member initialisers of core/model/spec.h.
#pragma once

#include <string>
#include <vector>

#include "core/spec/binding.h"

namespace slipway::spec {

constexpr int kMaxNodes = 5000;

// The whole file, bound to `spec`, which must outlive the result.
Binding declare(Spec& spec);

// Whether a field of spec, spec.kubernetes or spec.dns means anything with the provider `existing`.
bool is_for_existing(const std::string& path);

// The path of every field that is not inside another's free-form value, with "[]" for a list's items.
const Strings& declared_paths();

}  // namespace slipway::spec

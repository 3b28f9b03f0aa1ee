// Every field of a cluster file. Defaults are the member initialisers of model/spec.h.
#pragma once

#include <string>
#include <vector>

#include "spec/binding.h"

namespace slipway::spec {

constexpr int kMaxNodes = 5000;

// The whole file, bound to `spec`, which must outlive the result.
Binding declare(Spec& spec);

// The path of every field that is not inside another's free-form value, with "[]" for a list's items.
const Strings& declared_paths();

}  // namespace slipway::spec

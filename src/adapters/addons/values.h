// An add-on's values, with what each reference stands for in its place.
#pragma once

#include "adapters/addons/generated.h"
#include "adapters/assets/secrets.h"
#include "core/model/spec.h"

namespace slipway::addons {

struct Values {
  std::string json;
  Strings hidden;     // the secret ones
  Strings generated;  // for Generated::keep()
};

struct Resolver {
  Values resolve(const FreeForm& values) const;

  const Spec& spec;
  const assets::Secrets& secret;
  Generated& generated;
  bool stand_ins = false;  // a secret that is not at hand is no error
};

}  // namespace slipway::addons

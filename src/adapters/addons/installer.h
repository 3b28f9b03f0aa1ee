// Taking one add-on to a release, or away. Each object is in the inventory before it is applied, and nothing is pruned
// until all of the new release works.
#pragma once

#include <memory>

#include "adapters/addons/applier.h"

namespace slipway::addons {

// What the spec asks of one add-on.
struct Goal {
  Settings settings;
  Revision revision;                       // but for its number and its parts
  std::shared_ptr<const Release> release;  // null when it is to be removed
  bool purge = false;
  bool awaits_readiness = true;
};

// `claims` are the keys of the objects that any add-on of the spec gives.
void install_or_remove(Applier& applier, const std::string& name, const Goal& goal,
                       const std::set<std::string>& claims);

}  // namespace slipway::addons

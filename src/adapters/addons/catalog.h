// catalog/addons/: upstream charts with Slipway's wiring.
#pragma once

#include "base/json_fwd.h"
#include "core/model/spec.h"

namespace slipway::addons {

struct CatalogEntry {
  std::string name;
  std::string summary;
  ChartSource chart;  // empty if its upstream publishes only manifests
  std::string version;
  std::string kubernetes;  // a range
  std::string proof;       // "run", "dry run" or "unverified"
  std::string successor;   // of one that its upstream has retired
};

std::vector<CatalogEntry> catalog();
// As its file has it.
Json entry_named(const std::string& name);

// The spec's add-ons, in an order that `after` allows, with each entry's chart and wiring filled in. Throws an Error of
// kind `invalid` if they cannot go together.
std::vector<AddonSpec> expand_addons(const Spec& spec, Strings& warnings);

}  // namespace slipway::addons

// Armada's manifests as add-ons in their order, less the charts that Slipway itself replaces.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

// A site's rendered documents: their data, by kind and then by name, in the files' order.
struct SiteDocument {
  std::string name;
  Field data;
  bool is_v1 = true;
};
using Site = std::map<std::string, std::vector<SiteDocument>>;

// Of the manifests with these names, or of all if none has one.
void add_charts(Draft& draft, Site& site, const Strings& manifests);

}  // namespace slipway::importing

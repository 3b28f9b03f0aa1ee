// A chart's hooks, run as Helm runs them.
#pragma once

#include "adapters/addons/applier.h"

namespace slipway::addons {

bool is_hook(const Json& object);
// Those for an event such as "pre-install", by weight and then by name.
std::vector<Json> hooks_for(const Release& release, const std::string& event);

// Each that succeeds is noted in the head, which `save` stores, and does not run again for this revision.
void run_hooks(Applier& applier, Head& head, const Release& release, const std::string& event,
               const std::function<void()>& save);

}  // namespace slipway::addons

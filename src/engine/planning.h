// Asking the world what the pure planner needs, and adding to its plan what only the world can say.
#pragma once

#include <set>

#include "engine/operation.h"

namespace slipway::engine {

// To bring the cluster to the operation's spec. It changes nothing.
Plan make_plan(Operation& operation);

// What is left of that, without add-ons. Throws if it would disrupt a node that is not among `may_disrupt`.
Plan plan_again(Operation& operation, const std::set<std::string>& may_disrupt);

}  // namespace slipway::engine

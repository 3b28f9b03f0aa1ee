// The last part of a plan: add-ons, which need a cluster that works.
#pragma once

#include "engine/operation.h"

namespace slipway::engine {

// Adds their steps, if the request is one that covers them.
void plan_addons(Operation& operation, Plan& plan);

// Whether the latest revision may have failed in an add-on, which this request does not look at.
bool leaves_addons_in_doubt(Operation& operation);

// With no subject, it says nothing.
ports::Pacing pacing_for(Operation& operation, const std::string& subject, const Wait& wait);

// Whether the pod network's add-on changes before any node: to take Services over from kube-proxy, or in a rollback.
bool network_goes_first(Operation& operation, const Plan& plan);
// Only that add-on and those that it waits for, if `approved` changes it. No node is Ready without it.
void converge_network(Operation& operation, const Plan& approved);

// Plans them again, now that the rest is done, and goes on until they need nothing.
void converge_addons(Operation& operation);

}  // namespace slipway::engine

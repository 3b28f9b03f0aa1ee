// Changing some nodes of a cluster, and nothing else.
#pragma once

#include "engine/intents/proposal.h"

namespace slipway::engine {

// The refusal to do more than was asked for.
[[noreturn]] void refuse_other_change(const Step& step);

// Any other node that is ill or missing, and any other worker that has changes pending, is left for later. Throws if a
// controller has some.
Planned plan_only(const Change& change, Request request, const Strings& nodes);
// Plans that afresh, and executes it.
void change_only(const Change& change, const Request& request, const Strings& nodes);

// From the spec that the cluster has, whatever the request's is. `how` says whether it may be gone, and is to be
// replaced.
Planned plan_removal(const Change& change, const std::string& node, const PlanOptions& how);

bool is_wanted(const Spec& spec, const std::string& node);

// They match whichever machines have those names.
Deletions nodes_named(const Strings& names);

}  // namespace slipway::engine
